package dev.tilesmith.samples.linear;

import static dev.tilesmith.ir.DType.F32;

import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.ir.DType;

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
        int keys = pass.keys().channels();
        boolean heavy = keys > 128 || pass.operands() == F32;
        int steps = chooseSteps(plan, pass, heavy);
        // More rows in a block share the work on the keys; fewer give more blocks.
        int values = Math.max(steps, pass.values().channels());
        int rows = plan.tunable("BV", Math.min(values, 128), Math.min(values, 64));
        int warps = Math.min(heavy || steps == LONG ? 8 : 4, rows / 16);

        // Producers triple the threads, and eight warps may need all the registers.
        if (warps <= 4 && plan.tunable("PRODUCERS", 0, 1) == 1) {
            int resident = 4 / warps,
                    fitting = Footprint.of(pass, steps, rows, true).stagesIn(LARGE_CARD_BYTES / resident);
            return new SweepShape(steps, rows, warps, true, resident, Math.max(3, fitting));
        }
        if (steps == LONG) {
            return new SweepShape(steps, rows, warps, false, 8 / warps, plan.tunable("SWEEP_STAGES", 2, 3));
        }
        boolean scalesInF32 = pass.operands() == DType.F16 && pass.keys().channelGates() > 0;
        int resident = chooseResidentBlocks(plan, heavy || scalesInF32, warps, rows * keys),
                share = LARGE_CARD_BYTES / resident;
        Footprint footprint = Footprint.of(pass, steps, rows, false);
        int anywhere = footprint.stagesIn(Math.min(share, SMALL_CARD_BYTES));
        int stages = heavy ? plan.tunable("SWEEP_STAGES", footprint.stagesIn(share), anywhere) : anywhere;
        return new SweepShape(steps, rows, warps, false, resident, stages);
    }

    private static int chooseSteps(PlanBuilder plan, LinearPass pass, boolean heavy) {
        if (pass.decaysUniformly() && pass.operands() != F32) {
            return plan.tunable("BT", LONG, Chunk.STEPS);
        }
        // Longer chunks halve the barriers, but quadruple the work of a low-rank operator's inverse.
        return heavy || pass.variant.isLowRank() ? Chunk.STEPS : plan.tunable("BT", Chunk.STEPS, 2 * Chunk.STEPS);
    }

    private static int chooseResidentBlocks(PlanBuilder plan, boolean heavy, int warps, int stateSize) {
        if (heavy) {
            return warps == 8 ? 1 : plan.tunable("RESIDENT", 2, 1);
        }
        return stateSize > 64 * 128 ? 2 : plan.tunable("RESIDENT", stateSize > 64 * 64 ? 3 : 4, 2);
    }

    /**
     * An estimate in bytes of the shared memory that each stage of the pipeline takes, and of what is needed besides.
     */
    private record Footprint(int stage, int fixed) {
        static Footprint of(LinearPass pass, int steps, int rows, boolean producers) {
            Side keys = pass.keys();
            DType type = pass.operands();
            int channel = steps * type.bytes(), keyTile = channel * keys.channels();
            int scaled = 2 * keys.streams() * keyTile;
            int copies = keys.channelGates() == 0 ? 0 : (type == DType.F16 ? 4 : 2) + (producers ? 1 : 0);
            return new Footprint(
                    scaled + keys.channelGates() * keyTile + (1 + pass.values().channelGates()) * channel * rows,
                    (type == F32 ? 3 * Math.max(1, copies) * scaled / 2 : copies * scaled)
                            + 3 * channel * steps
                            + 1024);
        }

        int stagesIn(int bytes) {
            return Math.clamp((bytes - fixed) / stage, 1, 4);
        }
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
