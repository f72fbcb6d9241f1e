package dev.tilesmith.runtime.sim;

import org.jspecify.annotations.Nullable;

/**
 * Orders the reads of {@code wgmma} against ordinary writes to shared memory. One role's proxy fences and groups of
 * products are numbered as they come, and each cell remembers the numbers that matter to it.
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
    private long fencesBeforeHandover;
    private long finishedBeforeHandover;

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

    void handOver() {
        blockBarrier();
        fencesBeforeHandover = fences;
        finishedBeforeHandover = finished;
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
        fence();
        handOver();
    }

    void noteRead(int cell) {
        groupOfRead[cell] = openGroup();
    }

    /** What would be wrong with a read by a product of this role, or else of another, if anything. */
    @Nullable
    String checkRead(int cell, boolean own) {
        return fenceOfWrite[cell] <= (own ? fencesBeforeBarrier : fencesBeforeHandover)
                ? null
                : "by wgmma, with no proxy fence and then block barrier since it was written";
    }

    void noteWrite(int cell) {
        fenceOfWrite[cell] = fences + 1;
    }

    /** The same for an ordinary write. */
    @Nullable
    String checkWrite(int cell, boolean own) {
        if (groupOfRead[cell] <= (own ? finishedBeforeBarrier : finishedBeforeHandover)) {
            return null;
        }
        return isFinished(groupOfRead[cell])
                ? "with no block barrier since the wait for the wgmma that read it"
                : "before the wait for a wgmma that reads it";
    }
}
