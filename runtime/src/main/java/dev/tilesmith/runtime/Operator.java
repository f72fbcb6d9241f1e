package dev.tilesmith.runtime;

import dev.tilesmith.dsl.Program;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Signature;
import dev.tilesmith.plan.TensorSpec;
import dev.tilesmith.plan.TensorSpec.Role;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A forward program and, optionally, its backward program. They are wired by name: an input of the backward program is
 * the forward's input or output of the same name, or else a gradient that the caller supplies.
 */
public final class Operator {
    /** Runs one pass, and may configure, tune or time it on the way. */
    @FunctionalInterface
    public interface PassRunner {
        Tensors run(Program program, Call call);
    }

    private final String name;
    private final Program forward;
    private final @Nullable Program backward;

    public Operator(String name, Program forward, @Nullable Program backward) {
        this.name = name;
        this.forward = forward;
        this.backward = backward;
    }

    /** An operator without gradients, under its program's name. */
    public static Operator of(Program program) {
        return new Operator(program.signature().name(), program, null);
    }

    public String name() {
        return name;
    }

    public Program forward() {
        return forward;
    }

    public Optional<Program> backward() {
        return Optional.ofNullable(backward);
    }

    /** Forward, then backward if there is one. */
    public List<Program> programs() {
        return backward == null ? List.of(forward) : List.of(forward, backward);
    }

    /** The inputs of the forward program. */
    public List<TensorSpec> inputs() {
        return inputsOf(forward).toList();
    }

    /** The inputs that only the backward program has, such as {@code do}. */
    public List<TensorSpec> gradientInputs() {
        return backward().stream()
                .flatMap(Operator::inputsOf)
                .filter(spec -> forward.signature().tensor(spec.name()).isEmpty())
                .toList();
    }

    /** The scalars of either program. */
    public List<String> scalars() {
        return ofEither(Signature::scalars);
    }

    /** The flags of either program. */
    public List<String> flags() {
        return ofEither(Signature::flags);
    }

    /**
     * The forward call. Of the arguments, which are for both passes, it takes its own; it saves for a backward pass if
     * there is a gradient among them.
     */
    public Call forwardCall(
            Device device, Map<String, DeviceTensor> tensors, Map<String, Float> scalars, Set<String> flags) {
        List<String> gradients = gradientInputs().stream().map(TensorSpec::name).toList();
        List<String> known = Stream.concat(inputsOf(forward).map(TensorSpec::name), gradients.stream())
                .toList();
        requireKnown("tensor", tensors.keySet(), known);
        requireKnown("option", scalars.keySet(), scalars());
        requireKnown("option", flags, flags());
        Call call = select(device.call(forward), tensors, scalars, flags);
        return gradients.stream().anyMatch(tensors::containsKey) ? call.save() : call;
    }

    /**
     * The backward call for a forward call that was run with {@link Call#save}, on the same stream and with the same
     * options. It still lacks the {@link #gradientInputs}.
     */
    public Call backwardCall(Call forwardCall, Tensors outputs) {
        if (backward == null) {
            throw new InputException(name + " has no backward pass; leave out the gradients");
        }
        if (!forwardCall.program().equals(forward) || !forwardCall.saves()) {
            throw new InputException(name + ": a backward pass needs its own forward call, with save()");
        }
        Call call = forwardCall.stream().device().call(backward).on(forwardCall.stream());
        select(call, forwardCall.tensors(), forwardCall.scalars(), forwardCall.flags());
        return select(call, outputs.asMap(), Map.of(), Set.of());
    }

    /** As {@link #backwardCall(Call, Tensors)}, completed from the arguments for both passes. */
    public Call backwardCall(
            Call forwardCall,
            Tensors outputs,
            Map<String, DeviceTensor> tensors,
            Map<String, Float> scalars,
            Set<String> flags) {
        return select(backwardCall(forwardCall, outputs), tensors, scalars, flags);
    }

    /**
     * Runs the forward pass and, if {@code tensors} holds a gradient, the backward pass.
     *
     * @return the outputs of both, without those that only pass from one to the other
     */
    public Tensors run(
            Device device, Map<String, DeviceTensor> tensors, Map<String, Float> scalars, Set<String> flags) {
        return run(device, tensors, scalars, flags, (_, call) -> call.run());
    }

    /** The same, with each pass handed to {@code runner}. */
    public Tensors run(
            Device device,
            Map<String, DeviceTensor> tensors,
            Map<String, Float> scalars,
            Set<String> flags,
            PassRunner runner) {
        Call call = forwardCall(device, tensors, scalars, flags);
        Tensors outputs = runner.run(forward, call);
        if (!call.saves()) {
            return outputs;
        }
        try (outputs;
                Tensors gradients =
                        runner.run(backward().orElseThrow(), backwardCall(call, outputs, tensors, scalars, flags))) {
            for (TensorSpec spec : forward.signature().tensors()) {
                if (spec.role() == Role.SAVED && outputs.has(spec.name())) {
                    outputs.take(spec.name()).close();
                }
            }
            return new Tensors().absorb(outputs).absorb(gradients);
        }
    }

    /** Passes those of the arguments that the call's program takes as inputs. */
    private static Call select(
            Call call, Map<String, DeviceTensor> tensors, Map<String, Float> scalars, Set<String> flags) {
        Signature signature = call.program().signature();
        for (TensorSpec spec : signature.tensors()) {
            DeviceTensor tensor = tensors.get(spec.name());
            if (spec.role().isInput() && tensor != null) {
                call.with(spec.name(), tensor);
            }
        }
        for (String scalar : signature.scalars()) {
            Float value = scalars.get(scalar);
            if (value != null) {
                call.scalar(scalar, value);
            }
        }
        for (String flag : signature.flags()) {
            if (flags.contains(flag)) {
                call.flag(flag, true);
            }
        }
        return call;
    }

    private void requireKnown(String kind, Collection<String> given, List<String> known) {
        given.forEach(each -> InputException.requireKnown(name, kind, each, known));
    }

    private List<String> ofEither(Function<Signature, List<String>> names) {
        return programs().stream()
                .flatMap(program -> names.apply(program.signature()).stream())
                .distinct()
                .toList();
    }

    private static Stream<TensorSpec> inputsOf(Program program) {
        return program.signature().tensors().stream().filter(spec -> spec.role().isInput());
    }
}
