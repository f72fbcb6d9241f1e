package dev.tilesmith.runtime.sim;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.IntConsumer;

/** The cells that one role's asynchronous copies have yet to reach, in the groups in which they were committed. */
final class CopyQueue {
    /** Oldest first. */
    private final int[] cells;

    /** How many cells each committed group has, oldest first. */
    private final Deque<Integer> groups = new ArrayDeque<>();

    private int queued;
    private int uncommitted;

    CopyQueue(int capacity) {
        cells = new int[capacity];
    }

    void add(int cell) {
        cells[queued++] = cell;
        uncommitted++;
    }

    void commit() {
        groups.addLast(uncommitted);
        uncommitted = 0;
    }

    /** Hands over the cells of all but the latest groups. */
    void await(int pendingGroups, IntConsumer landed) {
        int count = 0;
        while (groups.size() > pendingGroups) {
            count += groups.removeFirst();
        }
        for (int i = 0; i < count; i++) {
            landed.accept(cells[i]);
        }
        queued -= count;
        System.arraycopy(cells, count, cells, 0, queued);
    }
}
