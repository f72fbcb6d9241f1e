package dev.tilesmith.runtime;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The memory that a tensor shares with its views. */
final class Storage {
    /** The host's copy of one view's integers, good until the next write. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Snapshot(DeviceTensor view, long[] values) {}

    private final Device device;
    private final Block block;
    private final boolean owned;
    private final AtomicBoolean closed = new AtomicBoolean();

    /** One until it is closed, and one for each graph that uses it. */
    private final AtomicInteger holders = new AtomicInteger(1);

    private volatile boolean exposed;
    private volatile @Nullable Snapshot snapshot;

    Storage(Device device, Block block, boolean owned) {
        this.device = device;
        this.block = block;
        this.owned = owned;
    }

    Device device() {
        return device;
    }

    Block block() {
        if (closed.get()) {
            throw new IllegalStateException("the tensor, or one that shares its memory, is closed");
        }
        device.requireOpen();
        return block;
    }

    void beforeWrite(Stream stream) {
        block().beforeWrite(stream);
        if (snapshot != null) {
            snapshot = null;
        }
    }

    /** From now on, code that the runtime cannot see may write this memory. */
    void expose() {
        exposed = true;
    }

    void remember(DeviceTensor view, long[] values) {
        snapshot = new Snapshot(view, values);
    }

    long @Nullable [] recall(DeviceTensor view) {
        Snapshot known = snapshot;
        return owned && !exposed && known != null && known.view().isSameView(view) ? known.values() : null;
    }

    /** As a read or write, by a graph that may hold this memory although it is closed. */
    void beforeReplay(Stream stream, boolean written) {
        if (written) {
            block.beforeWrite(stream);
            snapshot = null;
        } else {
            block.beforeRead(stream);
        }
    }

    void retain() {
        holders.incrementAndGet();
    }

    void release() {
        if (holders.decrementAndGet() == 0 && owned) {
            device.pool().give(block);
        }
    }

    void close() {
        if (closed.compareAndSet(false, true)) {
            release();
        }
    }
}
