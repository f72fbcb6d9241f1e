package dev.tilesmith.ir;

import dev.tilesmith.plan.Expr;
import java.util.List;

/**
 * A tensor in global memory. Its address and strides are arguments.
 *
 * @param inPlace whether a store to it may land on memory that the kernel has loaded
 */
public record TensorRef(String name, DType element, List<Expr> shape, boolean inPlace) {}
