package dev.tilesmith.codegen.thread;

import dev.tilesmith.plan.Argument;
import java.util.List;

/**
 * A kernel, ready to be printed as CUDA or simulated.
 *
 * @param residentBlocks how many blocks must fit one multiprocessor's registers together
 * @param registerCount above the id of every register
 * @param regions its shared memory; regions that are never in use together may overlap
 */
public record ThreadKernel(
        String name,
        int threads,
        int residentBlocks,
        List<Argument> arguments,
        int registerCount,
        List<Region> regions,
        List<Instruction> body) {

    /** {@code bytes} of shared memory, starting {@code offset} bytes in. */
    public record Region(String name, int offset, int bytes) {}

    /** The dynamic shared memory to launch it with. */
    public int sharedBytes() {
        return regions.stream()
                .mapToInt(region -> region.offset() + region.bytes())
                .max()
                .orElse(0);
    }
}
