package dev.tilesmith.runtime;

import dev.tilesmith.runtime.memory.Backend;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Reuses device memory, because allocating costs more than many kernels and freeing waits for the GPU. A block may be
 * given back while work on it is still queued: it is reused only for its home stream, where new work runs after the
 * old.
 */
final class MemoryPool {
    /** The shelves without a stream hold what closed streams left behind, for any other to take. */
    private record Shelf(@Nullable Stream stream, long bytes) {}

    private final Backend backend;
    private final Map<Shelf, ArrayDeque<Block>> idle = new HashMap<>();
    private long usedBytes;
    private long peakBytes;
    private long idleBytes;
    private long allocations;

    MemoryPool(Backend backend) {
        this.backend = backend;
    }

    /** Rounds up by less than a sixteenth, so that nearby lengths share blocks. */
    static long sizeClass(long bytes) {
        long step = Math.max(Backend.ALIGNMENT, Long.highestOneBit(bytes) / 16);
        return Math.max(1, Math.ceilDiv(bytes, step)) * step;
    }

    /** A block of at least {@code bytes}, which work on {@code stream} may write. */
    Block take(long bytes, Stream stream) {
        Block block = find(sizeClass(bytes), stream);
        block.beforeWrite(stream);
        return block;
    }

    private synchronized Block find(long bytes, Stream stream) {
        Block block = poll(new Shelf(stream, bytes));
        if (block == null) {
            block = poll(new Shelf(null, bytes));
        }
        if (block == null) {
            block = new Block(allocate(bytes, stream.device()), bytes, stream);
        } else {
            block.moveTo(stream);
            idleBytes -= bytes;
        }
        usedBytes += bytes;
        peakBytes = Math.max(peakBytes, usedBytes);
        return block;
    }

    private @Nullable Block poll(Shelf shelf) {
        ArrayDeque<Block> blocks = idle.get(shelf);
        return blocks == null ? null : blocks.pollLast();
    }

    private long allocate(long bytes, Device device) {
        if (idleBytes > backend.idleLimit()) {
            trim();
        }
        allocations++;
        OptionalLong address = backend.allocate(bytes);
        if (address.isEmpty()) {
            trim();
            address = backend.allocate(bytes);
        }
        return address.orElseThrow(() -> new OutOfDeviceMemoryException(String.format(
                Locale.ROOT,
                "out of memory on %s: %,d more bytes do not fit beside the %,d in use;"
                        + " close tensors or use a smaller shape",
                device,
                bytes,
                usedBytes)));
    }

    synchronized void give(Block block) {
        usedBytes -= block.bytes();
        idleBytes += block.bytes();
        shelve(block);
    }

    /** Opens a closed stream's blocks to the other streams. */
    synchronized void forget(Stream stream) {
        for (Shelf shelf :
                idle.keySet().stream().filter(key -> key.stream() == stream).toList()) {
            Objects.requireNonNull(idle.remove(shelf)).forEach(this::shelve);
        }
    }

    private void shelve(Block block) {
        Stream home = block.home();
        Stream stream = home.isClosed() ? null : home;
        idle.computeIfAbsent(new Shelf(stream, block.bytes()), _ -> new ArrayDeque<>())
                .addLast(block);
    }

    synchronized void trim() {
        if (idleBytes > 0) {
            backend.synchronize();
            idle.values().forEach(shelf -> shelf.forEach(block -> backend.free(block.address())));
            idle.clear();
            idleBytes = 0;
        }
    }

    synchronized void resetPeak() {
        peakBytes = usedBytes;
    }

    synchronized MemoryUsage usage() {
        return new MemoryUsage(usedBytes, peakBytes, idleBytes, allocations);
    }
}
