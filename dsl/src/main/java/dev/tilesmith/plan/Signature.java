package dev.tilesmith.plan;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a program takes and gives.
 *
 * @param fixed dimensions compiled into the kernels; all others are run-time arguments
 * @param derived dimensions computed from the others, in order
 * @param limits the largest value of each dimension that has a limit of its own
 * @param scalars names of optional floating-point arguments
 * @param flags names of compile-time switches
 * @param sizeClasses the sizes whose order of magnitude decides which configuration is fastest
 */
public record Signature(
        String name,
        String description,
        List<TensorSpec> tensors,
        List<String> fixed,
        Map<String, Expr> derived,
        List<Divisibility> divisibilities,
        Map<String, Long> limits,
        @Nullable Packing packing,
        List<String> scalars,
        List<String> flags,
        Map<String, Expr> sizeClasses) {

    /** The dimension {@code divisor} must divide the dimension {@code dividend}. */
    public record Divisibility(String divisor, String dividend) {}

    /**
     * Sequences of different lengths may be packed along {@code time}, in a batch of one. The optional tensor
     * {@code offsets} then rises from 0 to the size of {@code time}. The dimension {@code count} is the number of
     * sequences, packed or not.
     */
    public record Packing(String offsets, String batch, String time, String count) {}

    /** The names of the outputs that a caller may decline. */
    public List<String> optionalOutputs() {
        return tensors.stream()
                .filter(TensorSpec::isOptionalOutput)
                .map(TensorSpec::name)
                .toList();
    }

    public Optional<TensorSpec> tensor(String tensorName) {
        return tensors.stream().filter(spec -> spec.name().equals(tensorName)).findFirst();
    }
}
