package dev.tilesmith.plan;

import dev.tilesmith.ir.DType;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One tensor of a program.
 *
 * @param types the element types it may have; an output that has no {@code typeOf} takes the first
 * @param typeOf an earlier tensor whose type it may have as well; an output takes that type
 * @param optional whether a call may lack this input, or decline this output
 * @param presentWith for an output, the optional input without which it is not produced
 * @param mayReplace for an output, an input whose very memory the caller may pass for it
 * @param indicesOf for an integer input, the size that its values usually lie below
 */
public record TensorSpec(
        String name,
        Role role,
        List<Expr> shape,
        List<DType> types,
        @Nullable String typeOf,
        boolean optional,
        @Nullable String presentWith,
        @Nullable String mayReplace,
        @Nullable Expr indicesOf) {

    public enum Role {
        IN,
        /** Every element is written. */
        OUT,
        /** Read and changed in place. */
        IN_OUT,
        /** An output for the backward pass, produced on request. Parts of it may stay unwritten. */
        SAVED,
        /** Scratch memory of one call. It starts out undefined. */
        WORKSPACE;

        public boolean isInput() {
            return this == IN || this == IN_OUT;
        }
    }

    /** Whether this is an output that a caller may decline. */
    public boolean isOptionalOutput() {
        return optional && role == Role.OUT;
    }

    /** Such as "as x or f32", for the {@code lead} "as". */
    public String describeTypes(String lead) {
        return Stream.concat(
                        Stream.ofNullable(typeOf).map(other -> lead + " " + other),
                        types.stream().map(DType::toString))
                .limit(role.isInput() ? Long.MAX_VALUE : 1)
                .collect(Collectors.joining(" or "));
    }

    public long[] shape(Map<String, Long> dimensions) {
        return shape.stream().mapToLong(size -> size.evaluate(dimensions)).toArray();
    }
}
