package dev.tilesmith.plan;

import dev.tilesmith.ir.DType;
import java.util.Map;
import java.util.Set;

/**
 * All that tracing knows of a call. Calls that agree on it share their kernels.
 *
 * @param dimensions the values of the fixed dimensions
 * @param tensors the type of each tensor present, outputs included
 * @param options the scalars given and the flags set
 */
public record Specialization(Map<String, Long> dimensions, Map<String, DType> tensors, Set<String> options) {}
