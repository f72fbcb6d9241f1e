package dev.tilesmith.runtime.sim;

import java.util.Arrays;

/**
 * Counts passes over the 32 banks of shared memory. A warp's access is served in phases of 128 bytes (32, 16 or 8
 * lanes), and a phase takes as many passes as its busiest bank has distinct words.
 */
final class Banks {
    private static final int BANKS = 32;

    private final int[] distinct = new int[BANKS];
    private final int[][] words = new int[BANKS][Block.WARP];

    /**
     * Counts one instruction.
     *
     * @param cells each thread's first cell of two bytes, or -1 if it takes no part
     */
    void count(int[] cells, int bytes, Line line) {
        int lanes = Block.WARP / Math.max(1, bytes / 4);
        for (int first = 0; first < cells.length; first += lanes) {
            Arrays.fill(distinct, 0);
            int passes = 0;
            // Accesses are aligned, so two of them share all their banks or none.
            for (int thread = first; thread < first + lanes; thread++) {
                if (cells[thread] >= 0) {
                    passes = Math.max(passes, add(cells[thread] / 2));
                }
            }
            line.add(Counter.SHARED_WAVEFRONTS, passes);
            line.add(Counter.BANK_CONFLICTS, Math.max(0, passes - 1));
        }
    }

    /** Returns how many distinct words the word's bank now has. */
    private int add(int word) {
        int bank = word % BANKS;
        for (int i = 0; i < distinct[bank]; i++) {
            if (words[bank][i] == word) {
                return distinct[bank];
            }
        }
        words[bank][distinct[bank]] = word;
        return ++distinct[bank];
    }
}
