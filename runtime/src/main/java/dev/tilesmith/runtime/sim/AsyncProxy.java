package dev.tilesmith.runtime.sim;

import org.jspecify.annotations.Nullable;

/**
 * Orders the reads of {@code wgmma} against ordinary writes to shared memory. Proxy fences and groups of products are
 * numbered as they come, and each cell remembers the numbers that matter to it.
 */
final class AsyncProxy {
    /** For each cell, the fence that follows its last write. */
    private final long[] fenceOfWrite;

    /** For each cell, the group of the last product that read it. */
    private final long[] groupOfRead;

    private long fences;
    private long fencesBeforeBarrier;
    private long committed;
    private long finished;
    private long finishedBeforeBarrier;

    AsyncProxy(int cells) {
        fenceOfWrite = new long[cells];
        groupOfRead = new long[cells];
    }

    void fence() {
        fences++;
    }

    void blockBarrier() {
        fencesBeforeBarrier = fences;
        finishedBeforeBarrier = finished;
    }

    /** The number of the group that a product joins if it starts now. */
    long openGroup() {
        return committed + 1;
    }

    void commit() {
        committed++;
    }

    void await(int pendingGroups) {
        finished = Math.max(finished, committed - pendingGroups);
    }

    boolean isFinished(long group) {
        return group <= finished;
    }

    void endBlock() {
        commit();
        await(0);
        blockBarrier();
    }

    /** Notes a product's read, and returns what is wrong with it, if anything. */
    @Nullable
    String read(int cell) {
        groupOfRead[cell] = openGroup();
        return fenceOfWrite[cell] <= fencesBeforeBarrier
                ? null
                : "by wgmma, with no proxy fence and then block barrier since it was written";
    }

    void noteWrite(int cell) {
        fenceOfWrite[cell] = fences + 1;
    }

    /** What would be wrong with an ordinary write, if anything. */
    @Nullable
    String checkWrite(int cell) {
        if (groupOfRead[cell] <= finishedBeforeBarrier) {
            return null;
        }
        return isFinished(groupOfRead[cell])
                ? "with no block barrier since the wait for the wgmma that read it"
                : "before the wait for a wgmma that reads it";
    }
}
