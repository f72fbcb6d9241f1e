package dev.tilesmith.runtime;

import dev.tilesmith.plan.InputException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Notes what one thread queues on a device, while that work runs as usual. Since it does run, a call can tune on real
 * data, compile and allocate, none of which CUDA's own capture would allow.
 */
final class Recording {
    private static final ScopedValue<Optional<Recording>> CURRENT = ScopedValue.newInstance();

    /** Offsets that a call reads, and the check that they must pass before each replay. */
    record Offsets(DeviceTensor tensor, DeviceTensor alias, Consumer<long[]> rule) {
        void check() {
            rule.accept(tensor.knownLongs(alias));
        }
    }

    private final Device device;
    private final List<Consumer<Stream>> work = new ArrayList<>();
    private final Map<Storage, Boolean> isWritten = new LinkedHashMap<>();
    private final List<Offsets> offsets = new ArrayList<>();

    private Recording(Device device) {
        this.device = device;
    }

    static Graph capture(Device device, Runnable calls) {
        refuse(device, "capture another graph");
        Recording recording = new Recording(device);
        try {
            ScopedValue.where(CURRENT, Optional.of(recording)).run(calls);
            if (recording.offsets.stream()
                    .anyMatch(each ->
                            recording.isWritten.getOrDefault(each.tensor().storage(), false))) {
                throw new InputException(
                        "a graph cannot write the offsets that it reads, as they are checked before it starts;"
                                + " set them between replays");
            }
            return new Graph(device, recording.work, recording.isWritten, recording.offsets);
        } catch (RuntimeException | Error e) {
            recording.isWritten.keySet().forEach(Storage::release);
            throw e;
        }
    }

    static boolean isActive() {
        return CURRENT.isBound() && CURRENT.get().isPresent();
    }

    static @Nullable Recording of(Device device) {
        return CURRENT.isBound()
                ? CURRENT.get().filter(it -> it.device == device).orElse(null)
                : null;
    }

    /** Does the runtime's own work, which is no part of a graph. */
    static <T> T apart(Supplier<T> work) {
        return ScopedValue.where(CURRENT, Optional.empty()).call(work::get);
    }

    /** Stops what a replay would silently leave out. */
    static void refuse(Device device, String action) {
        if (of(device) != null) {
            throw new InputException(
                    "cannot " + action + " while a graph is captured; do so before it, or between replays");
        }
    }

    /** Keeps a tensor's memory for the graph, and returns a view that outlives the tensor. */
    DeviceTensor use(DeviceTensor tensor, boolean written) {
        if (!isWritten.containsKey(tensor.storage())) {
            tensor.storage().retain();
        }
        isWritten.merge(tensor.storage(), written, Boolean::logicalOr);
        return tensor.alias();
    }

    void add(Consumer<Stream> step) {
        work.add(step);
    }

    void watch(DeviceTensor tensor, Consumer<long[]> rule) {
        offsets.add(new Offsets(tensor, use(tensor, false), rule));
    }
}
