package dev.tilesmith.runtime.launcher;

import dev.tilesmith.dsl.Program;
import dev.tilesmith.runtime.Call;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.runtime.Stream;
import dev.tilesmith.runtime.Tensors;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The arguments of an operator, to which a subclass gives names and types. One thread at a time may change and run it,
 * any number of times. It owns no tensor.
 *
 * @param <S> the subclass, so that settings chain
 */
public abstract class Launcher<S extends Launcher<S>> {
    private final Operator operator;
    private final Map<Program, Map<String, Integer>> forced;
    private final Map<String, DeviceTensor> inputs = new LinkedHashMap<>();
    private final Map<String, DeviceTensor> outputs = new LinkedHashMap<>();
    private final Map<String, Float> scalars = new HashMap<>();
    private final Set<String> flags = new HashSet<>();
    private final Map<String, Boolean> produced = new HashMap<>();
    private Stream stream;

    protected Launcher(Operator operator, Device device) {
        this(operator, device, Map.of());
    }

    /** A launcher that does not ask the tuner about the programs in {@code forced}. */
    protected Launcher(Operator operator, Device device, Map<Program, Map<String, Integer>> forced) {
        this.operator = operator;
        this.forced = forced;
        stream = device.defaultStream();
    }

    /** Queues both passes on this stream instead of the device's default one. */
    public final S on(Stream chosen) {
        stream = chosen;
        return self();
    }

    protected abstract S self();

    /** Passes an input. Null takes it back. */
    protected final S tensor(String name, @Nullable DeviceTensor tensor) {
        inputs.compute(name, (_, _) -> tensor);
        return self();
    }

    /** Passes the memory for an output of the forward pass. Null takes it back. */
    protected final S output(String name, @Nullable DeviceTensor tensor) {
        outputs.compute(name, (_, _) -> tensor);
        return self();
    }

    /** Says whether an optional output of the forward pass is wanted. */
    protected final S produce(String name, boolean wanted) {
        produced.put(name, wanted);
        return self();
    }

    protected final S scalar(String name, float value) {
        scalars.put(name, value);
        return self();
    }

    protected final S flag(String name, boolean set) {
        if (set) {
            flags.add(name);
        } else {
            flags.remove(name);
        }
        return self();
    }

    /** The inputs passed so far. */
    protected final Map<String, DeviceTensor> inputs() {
        return Collections.unmodifiableMap(inputs);
    }

    /** Runs forward on {@link #inputs}, or on views of them. */
    protected final Tensors run(Map<String, DeviceTensor> given) {
        return call(given).run();
    }

    /** As {@link #run}, keeping what a backward pass needs. Later settings do not reach that. */
    protected final SavedForward runAndSave(Map<String, DeviceTensor> given) {
        Call forward = call(given).save();
        Map<String, Float> values = Map.copyOf(scalars);
        Set<String> switches = Set.copyOf(flags);
        Tensors results = forward.run();
        return new SavedForward(
                results,
                () -> configured(
                        operator.backwardCall(forward, results, Map.of(), values, switches),
                        operator.backward().orElseThrow()));
    }

    private Call call(Map<String, DeviceTensor> given) {
        Call call = operator.forwardCall(stream.device(), given, scalars, flags);
        produced.forEach(call::produce);
        return configured(call.with(outputs).on(stream), operator.forward());
    }

    private Call configured(Call call, Program program) {
        Map<String, Integer> choices = forced.get(program);
        return choices == null ? call : call.configuration(choices);
    }
}
