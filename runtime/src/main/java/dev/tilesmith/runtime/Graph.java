package dev.tilesmith.runtime;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.memory.Backend;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * A sequence of calls that is queued again with one request to the driver; see {@link Device#capture}. It keeps the
 * memory of every tensor that it uses until it is closed.
 *
 * <pre>{@code
 * try (Graph step = device.capture(() -> layers.forEach(call -> call.run().close()))) {
 *     while (decoding) {
 *         x.upload(nextToken());
 *         step.replay();
 *     }
 * }
 * }</pre>
 */
public final class Graph implements AutoCloseable {
    private final Device device;
    private final Map<Storage, Boolean> isWritten;
    private final List<Recording.Offsets> offsets;
    private final Stream building;
    private final Backend.Replay replay;
    private boolean closed;

    Graph(
            Device device,
            List<Consumer<Stream>> work,
            Map<Storage, Boolean> isWritten,
            List<Recording.Offsets> offsets) {
        this.device = device;
        this.isWritten = isWritten;
        this.offsets = offsets;
        Stream stream = device.newStream();
        building = stream;
        try {
            replay = device.backend().capture(stream.handle(), () -> work.forEach(step -> step.accept(stream)));
        } catch (RuntimeException e) {
            stream.close();
            throw e;
        }
    }

    /** Replays on the default stream. */
    public void replay() {
        replay(device.defaultStream());
    }

    /**
     * Queues the calls again, on the present content of the same tensors and with the same scalars.
     *
     * @throws InputException before any launch, if offsets have changed and are no longer valid
     */
    public synchronized void replay(Stream stream) {
        if (closed) {
            throw new IllegalStateException("the graph is closed");
        }
        if (stream.device() != device) {
            throw new InputException("the stream belongs to another Device object; use the graph's own");
        }
        Recording.refuse(device, "replay a graph");
        long handle = stream.handle();
        offsets.forEach(Recording.Offsets::check);
        isWritten.forEach((storage, written) -> storage.beforeReplay(stream, written));
        replay.launch(handle);
    }

    /** Lets go of the tensors. Replays that are queued still complete. */
    @Override
    public synchronized void close() {
        if (!closed && device.isOpen()) {
            closed = true;
            replay.close();
            isWritten.keySet().forEach(Storage::release);
            building.close();
        }
    }
}
