package dev.tilesmith.codegen.thread;

import java.util.List;

/**
 * What the instructions that move one tile to or from shared memory have in common. Barriers are placed from this
 * alone.
 *
 * @param region an index into {@link ThreadKernel#regions}
 * @param owners which thread touches which element: for each bit of the thread's index, the bit of the element's index
 *     that it equals, or zero if there is none
 */
public record SharedAccess(int region, Mode mode, List<Integer> owners) {
    public enum Mode {
        READ,
        WRITE,
        /** A write to a pipeline's spare slot, which the pipeline's own barrier orders. */
        PREFETCH
    }
}
