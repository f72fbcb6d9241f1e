package dev.tilesmith.runtime.memory;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;

/** Native memory of this process. Work is done when its call returns, so streams have no effect. */
public final class HostBackend implements Backend {
    private final Map<Long, Arena> allocations = new ConcurrentHashMap<>();

    @SuppressWarnings("restricted")
    public static MemorySegment segment(long address, long bytes) {
        return MemorySegment.ofAddress(address).reinterpret(bytes);
    }

    @Override
    @SuppressWarnings("MustBeClosedChecker") // free() closes the arena.
    public OptionalLong allocate(long bytes) {
        Arena arena = Arena.ofShared();
        try {
            long address = arena.allocate(bytes, ALIGNMENT).address();
            allocations.put(address, arena);
            return OptionalLong.of(address);
        } catch (OutOfMemoryError refused) {
            arena.close();
            return OptionalLong.empty();
        }
    }

    @Override
    public void free(long address) {
        Arena arena = allocations.remove(address);
        if (arena != null) {
            arena.close();
        }
    }

    @Override
    public long idleLimit() {
        return 256L << 20;
    }

    @Override
    public void upload(MemorySegment source, long target, long stream) {
        Bytes.copy(source, 0, segment(target, source.byteSize()), 0, source.byteSize());
    }

    @Override
    public void download(long source, MemorySegment target, long stream) {
        Bytes.copy(segment(source, target.byteSize()), 0, target, 0, target.byteSize());
    }

    @Override
    public void copy(long source, long target, long bytes, long stream) {
        upload(segment(source, bytes), target, stream);
    }

    @Override
    public void fill(long target, long bytes, byte value, long stream) {
        segment(target, bytes).fill(value);
    }

    @Override
    public long createStream() {
        return 0;
    }

    @Override
    public void destroyStream(long stream) {}

    @Override
    public void order(long earlier, long later) {}

    @Override
    public Replay capture(long stream, Runnable work) {
        return _ -> work.run();
    }

    @Override
    public void synchronize(long stream) {}

    @Override
    public void synchronize() {}

    @Override
    public void close() {
        allocations.keySet().forEach(this::free);
    }
}
