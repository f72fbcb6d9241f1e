package dev.tilesmith.samples;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.TensorSpec;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.runtime.Operator.PassRunner;
import dev.tilesmith.runtime.Tensors;
import dev.tilesmith.samples.reference.Arguments;
import dev.tilesmith.samples.reference.Array;
import dev.tilesmith.samples.reference.Deviation;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A sample with all its arguments on a device. It does not own the tensors.
 *
 * @param declined the optional outputs of the forward pass that are not wanted
 */
public record Job(
        Sample sample,
        Device device,
        Map<String, DeviceTensor> inputs,
        Map<String, Float> scalars,
        Set<String> flags,
        Set<String> declined) {
    /** A job that produces every output. */
    public Job(
            Sample sample,
            Device device,
            Map<String, DeviceTensor> inputs,
            Map<String, Float> scalars,
            Set<String> flags) {
        this(sample, device, inputs, scalars, flags, Set.of());
    }

    /** The outputs and, if the inputs hold a gradient, the gradients. Inputs changed in place are left out. */
    public Tensors run() {
        return run((_, call) -> call.run());
    }

    /** As {@link #run()}, with each pass handed to {@code runner}. */
    public Tensors run(PassRunner runner) {
        Operator operator = sample.operator();
        Tensors results = operator.run(device, inputs, scalars, flags, (program, call) -> {
            if (program.equals(operator.forward())) {
                declined.forEach(output -> call.produce(output, false));
            }
            return runner.run(program, call);
        });
        inputs.keySet().stream().filter(results::has).forEach(results::take);
        return results;
    }

    /** Leaves the inputs as they are: what is changed in place is a copy, and among the results. */
    public Tensors runOnCopies(PassRunner runner) {
        try (Tensors copies = new Tensors()) {
            for (TensorSpec spec : Stream.concat(
                            sample.operator().inputs().stream(), sample.operator().gradientInputs().stream())
                    .toList()) {
                DeviceTensor given = inputs.get(spec.name());
                if (spec.role() == TensorSpec.Role.IN_OUT && given != null) {
                    copies.add(spec.name(), copy(given, device));
                }
            }
            Map<String, DeviceTensor> replaced = new LinkedHashMap<>(inputs);
            replaced.putAll(copies.asMap());
            Tensors results = new Job(sample, device, replaced, scalars, flags, declined).run(runner);
            List.copyOf(copies.asMap().keySet()).forEach(name -> results.add(name, copies.take(name)));
            return results;
        }
    }

    /**
     * What the float64 reference gives, or without one the default configuration on the cpu back end. The inputs must
     * be ones that {@link #run()} accepts.
     */
    public Map<String, Array> expected() {
        if (sample.reference().isDefined()) {
            return sample.reference().evaluate(Arguments.of(inputs, scalars, flags));
        }
        try (Device cpu = Device.cpu()) {
            Map<String, DeviceTensor> copies = new LinkedHashMap<>(inputs);
            copies.replaceAll((_, tensor) -> copy(tensor, cpu));
            Tensors results = new Job(sample, cpu, copies, scalars, flags).runOnCopies((_, call) -> call.run());
            return Arguments.of(results.asMap(), scalars, flags).tensors();
        }
    }

    /** How far each expected tensor lies from its result. */
    public List<Deviation> compare(Tensors results, Map<String, Array> expected) {
        // The first floating-point input that every call has sets the precision.
        DType precision = sample.operator().inputs().stream()
                .filter(spec -> !spec.optional())
                .map(spec -> Objects.requireNonNull(inputs.get(spec.name())).dtype())
                .filter(DType::isFloat)
                .findFirst()
                .orElse(DType.F32);
        List<Deviation> deviations = new ArrayList<>();
        expected.forEach((name, want) -> {
            DeviceTensor result = results.get(name);
            boolean byOwnType = precision == DType.F32 || result.dtype().isInteger();
            deviations.add(Deviation.of(name, Array.of(result), want, byOwnType ? result.dtype() : precision));
        });
        return deviations;
    }

    private static DeviceTensor copy(DeviceTensor tensor, Device to) {
        try (Arena arena = Arena.ofShared()) {
            MemorySegment bytes =
                    arena.allocate(tensor.elements() * tensor.dtype().bytes(), Long.BYTES);
            tensor.download(bytes);
            return to.allocate(tensor.dtype(), tensor.shape()).upload(bytes);
        }
    }
}
