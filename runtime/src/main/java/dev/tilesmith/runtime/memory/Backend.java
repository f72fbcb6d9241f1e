package dev.tilesmith.runtime.memory;

import java.lang.foreign.MemorySegment;
import java.util.OptionalLong;

/** A device's memory and streams, as raw addresses and handles. Stream 0 always exists. */
public interface Backend {
    /** The alignment of every allocation. */
    int ALIGNMENT = 256;

    /** The address of new memory, or nothing if it does not fit. */
    OptionalLong allocate(long bytes);

    /** Frees memory that no queued work uses. */
    void free(long address);

    /** The pool gives its idle memory back, rather than grow, when it holds more than this. */
    long idleLimit();

    /** Returns when {@code source}, which is native memory, has been copied. */
    void upload(MemorySegment source, long target, long stream);

    /** Returns when {@code target}, which is native memory, has been filled. */
    void download(long source, MemorySegment target, long stream);

    void copy(long source, long target, long bytes, long stream);

    void fill(long target, long bytes, byte value, long stream);

    /** A stream that does not wait for stream 0. */
    long createStream();

    void destroyStream(long stream);

    /** Makes new work on {@code later} wait for the work that {@code earlier} holds now. */
    void order(long earlier, long later);

    /** What can queue the same work again and again. */
    interface Replay {
        void launch(long stream);

        default void close() {}
    }

    /** Takes down, without running it, what {@code work} queues on a stream that nothing else uses. */
    Replay capture(long stream, Runnable work);

    void synchronize(long stream);

    /** Waits for every stream. */
    void synchronize();

    /** Frees everything, whatever state the device is in. */
    void close();
}
