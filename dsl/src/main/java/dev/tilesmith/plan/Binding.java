package dev.tilesmith.plan;

import dev.tilesmith.ir.DType;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;

/**
 * A call's tensors, checked against a signature.
 *
 * @param dimensions the value of every dimension, fixed or not
 * @param complete the specialization with every optional output, by which the call finds its tuning winner
 */
public record Binding(Map<String, Long> dimensions, Specialization specialization, Specialization complete) {
    /** The longest axis. Kernels index an axis with 32 bits, and need some room past its end. */
    public static final long MAX_DIMENSION = 2_000_000_000L;

    /** The name of the dimension that is 1 in a call with an optional tensor, and 0 in one without. */
    public static String presence(String tensor) {
        return tensor + "?";
    }

    /** The type and shape of a tensor that a caller passes. */
    public record Given(DType type, List<Long> shape) {
        public static Given of(DType type, long... shape) {
            return new Given(type, LongStream.of(shape).boxed().toList());
        }
    }

    /**
     * Binds a call.
     *
     * @param tensors the inputs, and any outputs that the caller supplies
     * @param options the scalars given and the flags set
     * @param save whether to produce the {@link TensorSpec.Role#SAVED} outputs
     * @throws InputException if a name, type or shape does not fit
     */
    public static Binding of(Signature signature, Map<String, Given> tensors, Set<String> options, boolean save) {
        return new Binder(signature, tensors).bind(options, save);
    }

    /** The same call without some of its optional outputs. */
    public Binding without(Set<String> outputs) {
        Map<String, DType> tensors = new LinkedHashMap<>(specialization.tensors());
        tensors.keySet().removeAll(outputs);
        var fewer = new Specialization(
                specialization.dimensions(), Collections.unmodifiableMap(tensors), specialization.options());
        return new Binding(dimensions, fewer, complete);
    }
}
