package dev.tilesmith.samples;

import dev.tilesmith.dsl.Program;
import dev.tilesmith.plan.TensorSpec;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.samples.reference.Arguments;
import dev.tilesmith.samples.reference.Array;
import dev.tilesmith.samples.reference.Reference;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * An operator or a teaching kernel, and what it must compute.
 *
 * @param example a small shape, as {@link dev.tilesmith.samples.cases.Case#parse} reads it
 */
public record Sample(Operator operator, Reference reference, String example) {
    /** A kernel without gradients. */
    public Sample(Program kernel, Reference reference, String example) {
        this(Operator.of(kernel), reference, example);
    }

    /** An operator whose inputs are drawn from its signature, and checked against the cpu back end. */
    public static Sample of(Operator operator) {
        SignatureReference reference = new SignatureReference(operator, null);
        return new Sample(operator, reference, reference.example());
    }

    /** The same, checked against a {@code definition} that gives the results by name. */
    public static Sample of(Operator operator, String example, Function<Arguments, Map<String, Array>> definition) {
        return new Sample(operator, new SignatureReference(operator, definition), example);
    }

    public String name() {
        return operator.name();
    }

    /** The names of its tensors and options. */
    List<String> names() {
        Stream<String> tensors = operator.programs().stream()
                .flatMap(program -> program.signature().tensors().stream())
                .map(TensorSpec::name);
        return Stream.concat(tensors, Stream.concat(operator.scalars().stream(), operator.flags().stream()))
                .toList();
    }

    /** Whether a tensor only passes from forward to backward. */
    boolean isSaved(String tensor) {
        return operator.forward()
                .signature()
                .tensor(tensor)
                .filter(spec -> spec.role() == TensorSpec.Role.SAVED)
                .isPresent();
    }

    @Override
    public String toString() {
        return name();
    }
}
