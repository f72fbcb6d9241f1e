package dev.tilesmith.samples;

import dev.tilesmith.dsl.Program;
import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.TensorSpec;
import dev.tilesmith.runtime.Call;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.runtime.Tensors;
import dev.tilesmith.samples.reference.Arguments;
import dev.tilesmith.samples.reference.Array;
import dev.tilesmith.samples.reference.Deviation;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** A sample with all its arguments on a device. It does not own the tensors. */
public record Job(
    Sample sample,
    Device device,
    Map<String, DeviceTensor> inputs,
    Map<String, Float> scalars,
    Set<String> flags) {

  /** Runs one pass, and may configure, tune or time it on the way. */
  @FunctionalInterface
  public interface PassRunner {
    Tensors run(Program program, Call call);
  }

  /** The outputs and, if the inputs hold a gradient, the gradients. */
  public Tensors run() {
    return sample.operator().run(device, inputs, scalars, flags);
  }

  /** As {@link #run()}, with each pass handed to {@code runner}. */
  public Tensors run(PassRunner runner) {
    Operator operator = sample.operator();
    Call forward = operator.forwardCall(device, inputs, scalars, flags);
    boolean hasGradient =
        operator.gradientInputs().stream().anyMatch(spec -> inputs.containsKey(spec.name()));
    try (Tensors outputs = runner.run(operator.forward(), forward);
        Tensors gradients =
            hasGradient
                ? runner.run(
                    operator.backward().orElseThrow(),
                    operator.backwardCall(forward, outputs, inputs, scalars, flags))
                : new Tensors()) {
      Tensors results = new Tensors();
      for (Tensors part : List.of(outputs, gradients)) {
        List.copyOf(part.asMap().keySet()).stream()
            .filter(name -> !sample.isSaved(name))
            .forEach(name -> results.add(name, part.take(name)));
      }
      return results;
    }
  }

  /** What the float64 reference gives. The inputs must be ones that {@link #run()} accepts. */
  public Map<String, Array> expected() {
    return sample.reference().evaluate(Arguments.of(inputs, scalars, flags));
  }

  /** How far each expected tensor lies from its result. */
  public List<Deviation> compare(Tensors results, Map<String, Array> expected) {
    // The first input that every call has sets the precision.
    TensorSpec first =
        sample.operator().inputs().stream()
            .filter(spec -> !spec.optional())
            .findFirst()
            .orElseThrow();
    DType precision = Objects.requireNonNull(inputs.get(first.name())).dtype();
    return expected.entrySet().stream()
        .map(
            want ->
                Deviation.of(
                    want.getKey(),
                    Array.of(results.get(want.getKey())),
                    want.getValue(),
                    precision))
        .toList();
  }
}
