package dev.tilesmith.runtime.sim;

import dev.tilesmith.ir.Location;
import dev.tilesmith.ir.TileKernel;
import dev.tilesmith.runtime.host.KernelFault;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The block that a core is simulating, and which of its memory accesses barriers put in order.
 *
 * <p>Time advances at each barrier. An access is remembered as a <i>stamp</i>: its time, line and thread in one
 * {@code long}. Time runs on from block to block, so old stamps need no clearing, and zero is a stamp that is ordered
 * before everything.
 */
final class Block {
    static final int WARP = 32;

    private static final int THREAD_BITS = 10;
    private static final int LINE_BITS = 14;
    private static final long TICK = 1L << (THREAD_BITS + LINE_BITS);

    private final String kernel;
    private final int threads;
    private final List<Line> lines = new ArrayList<>();
    private final Map<Location, Line> lineAt = new HashMap<>();
    private long index;
    private long start;
    private final long[] lastBarrierOfRole = new long[TileKernel.MOST_ROLES];
    private long lastHandover;
    private int role;
    private long now;

    Block(String kernel, int threads) {
        this.kernel = kernel;
        this.threads = threads;
    }

    /** Those of one role. Threads are numbered within the role that is running. */
    int threads() {
        return threads;
    }

    int role() {
        return role;
    }

    void switchTo(int other) {
        role = other;
    }

    long index() {
        return index;
    }

    List<Line> lines() {
        return lines;
    }

    Line line(Location at) {
        return lineAt.computeIfAbsent(at, _ -> {
            lines.add(new Line(at, lines.size()));
            return lines.getLast();
        });
    }

    void begin(long blockIndex) {
        index = blockIndex;
        handOver();
        start = now;
    }

    void barrier(boolean wholeBlock) {
        now += TICK;
        if (wholeBlock) {
            lastBarrierOfRole[role] = now;
        }
    }

    void handOver() {
        now += TICK;
        lastHandover = now;
        Arrays.fill(lastBarrierOfRole, now);
    }

    long stamp(Line line, int thread) {
        return now | (((long) line.number() << THREAD_BITS) % TICK) | inBlock(thread);
    }

    /** The same access, as if made now. */
    long renewed(long stamp) {
        return now | (stamp % TICK);
    }

    boolean isOfThisBlock(long stamp) {
        return stamp >= start;
    }

    /** Whether an earlier access is sure to be over when {@code thread} makes one now. */
    boolean isOrdered(long stamp, int thread) {
        return isBeforeBarrier(stamp) || thread(stamp) == inBlock(thread) || (stamp < now && isSameWarp(stamp, thread));
    }

    /**
     * Notes a read in {@code reads[at]} and {@code reads[at + 1]}. Two stamps stand for any number of readers: the
     * latest, and one in another warp or, failing that, in another lane.
     */
    void noteRead(long[] reads, int at, long stamp) {
        int thread = thread(stamp) % threads;
        long latest = reads[at];
        long other = reads[at + 1];
        if (!isOrdered(latest, thread)
                && (!isSameWarp(latest, thread) || isBeforeBarrier(other) || isSameWarp(other, thread))) {
            reads[at + 1] = latest;
        }
        reads[at] = stamp;
    }

    /** One of the noted reads that may not be over when {@code thread} writes now, or else zero. */
    long unorderedRead(long[] reads, int at, int thread) {
        if (!isOrdered(reads[at + 1], thread)) {
            return reads[at + 1];
        }
        return isOrdered(reads[at], thread) ? 0 : reads[at];
    }

    /** Describes two accesses that nothing orders, such as "reads X" and "wrote". */
    KernelFault race(Line line, int thread, String action, long earlier, String earlierAction) {
        return fault(
                line,
                thread,
                "%s, which thread %s %s at %s, with no %s barrier between"
                        .formatted(
                                action,
                                thread(earlier),
                                earlierAction,
                                location(earlier),
                                isSameWarp(earlier, thread) ? "warp or block" : "block"));
    }

    KernelFault fault(Line line, int thread, String problem) {
        return new KernelFault(line.at(), kernel, index, "thread " + inBlock(thread) + " " + problem);
    }

    Location location(long stamp) {
        return lines.get((int) (stamp % TICK >> THREAD_BITS)).at();
    }

    static int thread(long stamp) {
        return (int) stamp & ((1 << THREAD_BITS) - 1);
    }

    private int inBlock(int thread) {
        return role * threads + thread;
    }

    private boolean isBeforeBarrier(long stamp) {
        return stamp < lastHandover || (stamp < lastBarrierOfRole[role] && thread(stamp) / threads == role);
    }

    private boolean isSameWarp(long stamp, int thread) {
        return thread(stamp) / WARP == inBlock(thread) / WARP;
    }
}
