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
record SweepShape(int steps, int rows, int warps, int residentBlocks, int stages) {
    /** The shared memory that blocks can have on Hopper, and on the smallest GPU that is supported. */
    private static final int LARGE_CARD_BYTES = 224 << 10, SMALL_CARD_BYTES = 99 << 10;

    static SweepShape choose(PlanBuilder plan, Side keys, Side values, DType type) {
        int keyCount = keys.channels(), valueCount = values.channels();
        boolean heavy = keyCount > 128 || type == F32;
        // More rows in a block share the work on the keys; fewer give more blocks.
        int rows = plan.tunable("BV", Math.min(valueCount, 128), Math.min(valueCount, 64));
        int warps = Math.min(heavy ? 8 : 4, rows / 16);
        // Longer chunks halve the barriers, but quadruple the work of a low-rank operator's inverse.
        int steps = heavy || keys.streams() > 1 ? Chunk.STEPS : plan.tunable("BT", Chunk.STEPS, 2 * Chunk.STEPS);
        int state = rows * keyCount;
        int resident = heavy ? 1 : state > 64 * 128 ? 2 : plan.tunable("RESIDENT", state > 64 * 64 ? 3 : 4, 2);

        // An estimate in bytes of what one stage of the pipeline takes, and what is needed besides.
        int row = steps * type.bytes(), keyTile = row * keyCount, valueTile = row * rows;
        int scaled = 2 * keys.streams() * keyTile;
        int stage = scaled + keys.channelGates() * keyTile + (1 + values.channelGates()) * valueTile;
        int fixed = (keys.channelGates() == 0 ? 0 : 2 * scaled) + 3 * row * steps + 1024;
        IntUnaryOperator stagesWithin = bytes -> Math.clamp((bytes - fixed) / stage, 1, 4);
        int share = LARGE_CARD_BYTES / resident, small = stagesWithin.applyAsInt(Math.min(share, SMALL_CARD_BYTES));
        return new SweepShape(
                steps,
                rows,
                warps,
                resident,
                heavy ? plan.tunable("SWEEP_STAGES", stagesWithin.applyAsInt(share), small) : small);
    }

    void configure(KernelBuilder p) {
        p.warps(warps);
        p.residentBlocks(residentBlocks);
        p.stages(stages);
    }
}
