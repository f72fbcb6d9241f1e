package dev.tilesmith.runtime.sim;

/** What the simulator counts, summed over all blocks. */
public enum Counter {
    /** Each warp's execution of an instruction of the thread IR. */
    INSTRUCTIONS("instr"),
    /** Passes over the 32 banks of shared memory. */
    SHARED_WAVEFRONTS("wavefronts"),
    /** The wavefronts that accesses spread evenly over the banks would not have needed. */
    BANK_CONFLICTS("conflicts"),
    GLOBAL_BYTES_READ("B read"),
    GLOBAL_BYTES_WRITTEN("B written"),
    /** The 32-byte sectors that each load of a warp touches. */
    SECTORS_READ("sect read"),
    SECTORS_WRITTEN("sect written"),
    /** Each block's execution of a barrier for all its threads. */
    BLOCK_BARRIERS("block bar"),
    /** Each block's execution of a barrier within its warps. */
    WARP_BARRIERS("warp bar");

    private final String heading;

    Counter(String heading) {
        this.heading = heading;
    }

    String heading() {
        return heading;
    }
}
