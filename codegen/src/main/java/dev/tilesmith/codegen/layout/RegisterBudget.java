package dev.tilesmith.codegen.layout;

import dev.tilesmith.codegen.Target;
import dev.tilesmith.ir.TileKernel;

/**
 * The most registers that a thread can have. Where warp groups can pass registers on, the role that only fetches gives
 * most of its own to the others.
 */
public record RegisterBudget(int fetching, int computing) {
    private static final int REGISTER_FILE = 65536, MOST = 256, GRAIN = 8;

    /** With fewer, the addresses of half a dozen tensors spill. */
    private static final int FETCHING = 72;

    /** For a kernel whose block has so many roles. */
    public static RegisterBudget of(TileKernel kernel, int roles, Target target) {
        int even = granted(REGISTER_FILE / (32 * kernel.warps() * roles) / Math.max(1, kernel.residentBlocks()));
        boolean passesOn = roles > 1 && target.hasGroupMma() && kernel.warps() >= GroupProducts.GROUP_WARPS;
        return passesOn && even > FETCHING && even < MOST
                ? new RegisterBudget(FETCHING, granted((roles * even - FETCHING) / (roles - 1)))
                : new RegisterBudget(even, even);
    }

    public boolean isEven() {
        return fetching == computing;
    }

    private static int granted(int registers) {
        return Math.min(MOST, registers / GRAIN * GRAIN);
    }
}
