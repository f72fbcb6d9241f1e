package dev.tilesmith.runtime.sim;

import dev.tilesmith.codegen.thread.ThreadKernel;
import dev.tilesmith.codegen.thread.ThreadKernel.Region;
import dev.tilesmith.runtime.host.KernelFault;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A block's shared memory, in cells of two bytes: the smallest access. Each cell knows who wrote it and who has read it
 * since, and faults are found from that alone.
 */
final class SharedMemory {
    private final Block block;
    private final List<AsyncProxy> proxies;
    private final List<CopyQueue> copies;
    private final List<Region> regions;
    private final short[] data;
    private final long[] writes;
    private final long[] reads;
    private final int[] owningRegion;

    /** Whether the last write is an asynchronous copy that its thread has not waited for. */
    private final boolean[] inFlight;

    SharedMemory(ThreadKernel kernel, Block block) {
        this.block = block;
        regions = kernel.regions();
        int cells = Math.ceilDiv(kernel.sharedBytes(), 2);
        data = new short[cells];
        writes = new long[cells];
        reads = new long[2 * cells];
        owningRegion = new int[cells];
        inFlight = new boolean[cells];
        int roles = kernel.threads() / block.threads();
        proxies = Stream.generate(() -> new AsyncProxy(cells)).limit(roles).toList();
        copies = Stream.generate(() -> new CopyQueue(cells)).limit(roles).toList();
    }

    AsyncProxy proxy(int role) {
        return proxies.get(role);
    }

    void handOver() {
        proxies.forEach(AsyncProxy::handOver);
    }

    /** The address of a region's first byte. */
    int start(int region) {
        return regions.get(region).offset();
    }

    /** The first cell of an access, which must be aligned and lie within its region. */
    int locate(int region, long offset, int bytes, Line line, int thread) {
        Region within = regions.get(region);
        if (offset < 0 || offset + bytes > within.bytes()) {
            throw block.fault(
                    line,
                    thread,
                    "goes out of bounds: %s bytes at byte %s of shared '%s', which has %s"
                            .formatted(bytes, offset, within.name(), within.bytes()));
        }
        int address = within.offset() + (int) offset;
        if ((address & (bytes - 1)) != 0) {
            throw block.fault(
                    line,
                    thread,
                    "is misaligned: %s bytes at byte %s of shared '%s', which starts at %s"
                            .formatted(bytes, offset, within.name(), within.offset()));
        }
        return address / 2;
    }

    short read(int region, int cell, Line line, int thread) {
        long written = writes[cell];
        if (inFlight[cell]
                || owningRegion[cell] != region
                || !block.isOfThisBlock(written)
                || !block.isOrdered(written, thread)) {
            throw badRead(region, cell, line, thread);
        }
        block.noteRead(reads, 2 * cell, block.stamp(line, thread));
        return data[cell];
    }

    short readForProduct(int region, int cell, Line line, int thread) {
        short value = read(region, cell, line, thread);
        proxy(block.role()).noteRead(cell);
        String problem = firstProblem(cell, false);
        if (problem != null) {
            throw block.fault(line, thread, "reads " + describe(region, cell) + " " + problem);
        }
        return value;
    }

    void write(int region, int cell, short value, Line line, int thread) {
        String problem = firstProblem(cell, true);
        if (problem != null) {
            throw block.fault(line, thread, "writes " + describe(region, cell) + " " + problem);
        }
        if (inFlight[cell]) {
            throw tooEarly("overwrites " + describe(region, cell), cell, line, thread);
        }
        long read = block.unorderedRead(reads, 2 * cell, thread);
        if (read != 0) {
            throw block.race(line, thread, "writes " + describe(region, cell), read, "read");
        }
        if (!block.isOrdered(writes[cell], thread)) {
            throw block.race(line, thread, "writes " + describe(region, cell), writes[cell], "wrote");
        }
        data[cell] = value;
        writes[cell] = block.stamp(line, thread);
        owningRegion[cell] = region;
        proxy(block.role()).noteWrite(cell);
    }

    /** Makes the write just made to a cell an asynchronous one. */
    void delay(int cell) {
        inFlight[cell] = true;
        copies.get(block.role()).add(cell);
    }

    void commit() {
        copies.get(block.role()).commit();
    }

    /** A copy counts as written by its thread at the moment of the wait that covers it. */
    void await(int pendingGroups) {
        copies.get(block.role()).await(pendingGroups, cell -> {
            inFlight[cell] = false;
            writes[cell] = block.renewed(writes[cell]);
            proxy(block.role()).noteWrite(cell);
        });
    }

    /** What any role's fences and products have against an ordinary write, or else against a product's read. */
    private @Nullable String firstProblem(int cell, boolean isWrite) {
        String problem = null;
        for (int role = 0; role < proxies.size() && problem == null; role++) {
            boolean own = role == block.role();
            problem = isWrite ? proxy(role).checkWrite(cell, own) : proxy(role).checkRead(cell, own);
        }
        return problem;
    }

    private KernelFault badRead(int region, int cell, Line line, int thread) {
        String action = "reads " + describe(region, cell);
        if (!block.isOfThisBlock(writes[cell])) {
            return block.fault(line, thread, action + ", which is uninitialised");
        }
        if (owningRegion[cell] != region) {
            return block.fault(
                    line,
                    thread,
                    "%s, which is uninitialised: it holds what was written to '%s' at %s"
                            .formatted(action, regions.get(owningRegion[cell]).name(), block.location(writes[cell])));
        }
        return inFlight[cell]
                ? tooEarly(action, cell, line, thread)
                : block.race(line, thread, action, writes[cell], "wrote");
    }

    private KernelFault tooEarly(String action, int cell, Line line, int thread) {
        return block.fault(
                line,
                thread,
                "%s before thread %s has waited for its cp.async from %s"
                        .formatted(action, Block.thread(writes[cell]), block.location(writes[cell])));
    }

    private String describe(int region, int cell) {
        Region within = regions.get(region);
        return "byte " + (2 * cell - within.offset()) + " of shared '" + within.name() + "'";
    }
}
