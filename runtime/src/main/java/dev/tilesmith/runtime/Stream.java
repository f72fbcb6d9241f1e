package dev.tilesmith.runtime;

import dev.tilesmith.runtime.memory.Backend;

/**
 * A queue of work on a device. Work on different streams may overlap; where two use the same tensor, and one of them
 * writes it, the runtime makes the later wait for the earlier.
 */
public final class Stream implements AutoCloseable {
    enum Ownership {
        DEFAULT,
        OWNED,
        BORROWED
    }

    private final Device device;
    private final Backend backend;
    private final long handle;
    private final Ownership ownership;
    private volatile boolean closed;

    Stream(Device device, Backend backend, long handle, Ownership ownership) {
        this.device = device;
        this.backend = backend;
        this.handle = handle;
        this.ownership = ownership;
    }

    public Device device() {
        return device;
    }

    /** The {@code CUstream}, for use with other CUDA libraries. */
    public long handle() {
        device.requireOpen();
        if (closed) {
            throw new IllegalStateException("the stream is closed");
        }
        return handle;
    }

    /** Waits for all work on this stream. */
    public void synchronize() {
        backend.synchronize(handle());
    }

    boolean isClosed() {
        return closed;
    }

    /** Makes new work on {@code later} wait for what this stream holds now. */
    synchronized void precede(Stream later) {
        if (!closed && later != this) {
            backend.order(handle, later.handle());
        }
    }

    /** Waits for the stream's work and lets go of it. The default stream stays open. */
    @Override
    public void close() {
        if (ownership != Ownership.DEFAULT && device.isOpen()) {
            finish();
            device.pool().forget(this);
        }
    }

    private synchronized void finish() {
        if (closed) {
            return;
        }
        try {
            backend.synchronize(handle);
        } finally {
            closed = true;
            if (ownership == Ownership.OWNED) {
                backend.destroyStream(handle);
            }
        }
    }
}
