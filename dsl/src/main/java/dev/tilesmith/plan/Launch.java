package dev.tilesmith.plan;

import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TensorRef;
import dev.tilesmith.ir.TileKernel;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * One kernel on a one-dimensional grid. A launch of no blocks is skipped.
 *
 * @param tensors the tensors that the kernel touches
 */
public record Launch(TileKernel kernel, Expr blocks, List<TensorRef> tensors, List<Argument> arguments) {
    /** Finds the tensors and arguments that a kernel needs. */
    public static Launch of(TileKernel kernel, Expr blocks) {
        Set<TensorRef> tensors = new LinkedHashSet<>();
        Set<Argument> values = new LinkedHashSet<>();
        for (Statement statement : Statement.flatten(kernel.body())) {
            statement.window().ifPresent(window -> tensors.add(window.tensor()));
            if (statement instanceof Statement.Define define) {
                switch (define.operation()) {
                    case Operation.Size(Expr size) -> values.add(new Argument.Size(size));
                    case Operation.Scalar(String name) -> values.add(new Argument.Scalar(name));
                    default -> {}
                }
            }
        }
        List<Argument> arguments = new ArrayList<>();
        for (TensorRef tensor : tensors) {
            arguments.add(new Argument.Address(tensor.name()));
            for (int axis = 0; axis < tensor.shape().size(); axis++) {
                arguments.add(new Argument.Stride(tensor.name(), axis));
            }
        }
        arguments.addAll(values);
        return new Launch(kernel, blocks, List.copyOf(tensors), List.copyOf(arguments));
    }
}
