package dev.tilesmith.codegen;

import dev.tilesmith.plan.InputException;
import java.util.Locale;

/**
 * The GPU to compile for.
 *
 * @param computeCapability such as 80 or 90
 * @param sharedBytes the most shared memory that one block may have
 */
public record Target(int computeCapability, int sharedBytes) {
    /** The shared memory that the driver takes for each block. */
    private static final int RESERVED_BYTES = 1024;

    public static final Target SM_80 = new Target(80, 163 * 1024);
    public static final Target SM_90 = new Target(90, 227 * 1024);

    private static final int SMALLEST_SHARED_BYTES = 99 * 1024;

    public Target {
        if (computeCapability < 80) {
            throw new InputException("sm_" + computeCapability + " is too old; Tilesmith needs sm_80 or newer");
        }
    }

    /** Reads a name such as {@code sm_80} or {@code sm_90a}. */
    public static Target parse(String architecture) {
        String name = architecture.strip().toLowerCase(Locale.ROOT);
        if (!name.matches("sm_[0-9]{2,3}a?")) {
            throw new InputException(
                    "'" + architecture + "' is not an architecture; use a name such as sm_80 or sm_90a");
        }
        int capability = Integer.parseInt(name.replaceAll("[^0-9]", ""));
        return new Target(
                capability,
                switch (capability) {
                    case 80, 87 -> SM_80.sharedBytes;
                    case 90, 100, 103 -> SM_90.sharedBytes;
                    default -> SMALLEST_SHARED_BYTES;
                });
    }

    /** NVRTC's name for it. */
    public String architecture() {
        return "sm_" + computeCapability + (computeCapability == 90 ? "a" : "");
    }

    /** Whether it has {@code wgmma}, which later architectures dropped. */
    public boolean hasGroupMma() {
        return computeCapability == 90;
    }

    public boolean hasStoreMatrix() {
        return computeCapability >= 90;
    }

    /** The shared memory that each of some blocks on one multiprocessor can have. */
    public int sharedBytesAmong(int blocks) {
        return (sharedBytes + RESERVED_BYTES) / Math.max(1, blocks) - RESERVED_BYTES;
    }
}
