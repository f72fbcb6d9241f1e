package dev.tilesmith.samples.linear;

import static dev.tilesmith.ir.DType.F32;

import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.ir.DType;
import java.util.function.IntUnaryOperator;

/**
 * How a sweep is cut into blocks and chunks.
 *
 * @param steps of a chunk
 * @param rows the values that a block has
 */
record SweepShape(int steps, int rows, int warps, boolean producers, int residentBlocks, int stages) {
    /** The steps of a long chunk: the rows of one product of a warp group. */
    static final int LONG = 64;

    /** The shared memory that blocks can have on Hopper, and on the smallest GPU that is supported. */
    private static final int LARGE_CARD_BYTES = 224 << 10, SMALL_CARD_BYTES = 99 << 10;

    static SweepShape choose(PlanBuilder plan, LinearPass pass) {
        Side keys = pass.keys(), values = pass.values();
        DType type = pass.operands();
        boolean heavy = keys.channels() > 128 || type == F32;
        int steps;
        if (keys.streams() > 1) {
            // Longer chunks halve the barriers, but quadruple the work of the inverse.
            steps = Chunk.STEPS;
        } else if (pass.decaysUniformly()) {
            steps = type == F32 ? plan.tunable("BT", Chunk.STEPS, LONG) : plan.tunable("BT", LONG, Chunk.STEPS);
        } else {
            steps = heavy ? Chunk.STEPS : plan.tunable("BT", Chunk.STEPS, 2 * Chunk.STEPS);
        }
        // More rows in a block share the work on the keys; fewer give more blocks.
        int valueCount = Math.max(steps, values.channels());
        int rows = plan.tunable("BV", Math.min(valueCount, 128), Math.min(valueCount, 64));
        int warps = Math.min(heavy || steps == LONG ? 8 : 4, rows / 16);
        // Producers double the threads, and eight warps may need all the registers.
        boolean producers = warps <= 4 && plan.tunable("PRODUCERS", 0, 1) == 1;
        if (steps == LONG) {
            int stages = producers ? 4 : plan.tunable("SWEEP_STAGES", 2, 3);
            return new SweepShape(steps, rows, warps, producers, warps == 4 && !producers ? 2 : 1, stages);
        }
        int keyCount = keys.channels(), state = rows * keyCount;
        int resident;
        if (producers) {
            resident = state > 64 * 64 ? 1 : plan.tunable("RESIDENT", 2, 1);
        } else if (heavy) {
            resident = warps == 8 ? 1 : plan.tunable("RESIDENT", 2, 1);
        } else {
            resident = state > 64 * 128 ? 2 : plan.tunable("RESIDENT", state > 64 * 64 ? 3 : 4, 2);
        }

        // An estimate in bytes of what one stage of the pipeline takes, and what is needed besides.
        int row = steps * type.bytes(), keyTile = row * keyCount, valueTile = row * rows;
        int scaled = 2 * keys.streams() * keyTile;
        int stage = scaled + keys.channelGates() * keyTile + (1 + values.channelGates()) * valueTile;
        int copies = keys.channelGates() == 0 ? 0 : (type == DType.F16 ? 4 : 2) + (producers ? 1 : 0);
        int fixed = (type == F32 ? 3 * Math.max(1, copies) * scaled / 2 : copies * scaled) + 3 * row * steps + 1024;
        IntUnaryOperator stagesWithin = bytes -> Math.clamp((bytes - fixed) / stage, 1, 4);
        int share = LARGE_CARD_BYTES / resident, small = stagesWithin.applyAsInt(Math.min(share, SMALL_CARD_BYTES));
        int stages = producers
                ? Math.max(3, stagesWithin.applyAsInt(share))
                : heavy ? plan.tunable("SWEEP_STAGES", stagesWithin.applyAsInt(share), small) : small;
        return new SweepShape(steps, rows, warps, producers, resident, stages);
    }

    void configure(KernelBuilder p) {
        p.warps(warps);
        p.residentBlocks(residentBlocks);
        p.stages(stages);
        if (producers) {
            p.producers();
        }
    }
}
