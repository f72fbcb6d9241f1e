package dev.tilesmith.samples;

import dev.tilesmith.dsl.Program;
import dev.tilesmith.plan.TensorSpec;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.samples.reference.Reference;
import java.util.List;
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

  public String name() {
    return operator.name();
  }

  /** Forward, then backward if there is one. */
  public List<Program> programs() {
    return Stream.concat(Stream.of(operator.forward()), operator.backward().stream()).toList();
  }

  /** Whether a tensor only passes from forward to backward. */
  boolean isSaved(String tensor) {
    return operator
        .forward()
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
