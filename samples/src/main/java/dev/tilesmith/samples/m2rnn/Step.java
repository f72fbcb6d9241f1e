package dev.tilesmith.samples.m2rnn;

import dev.tilesmith.dsl.Tile;
import dev.tilesmith.ir.DType;
import dev.tilesmith.samples.m2rnn.M2rnnPass.Block;

/**
 * One step of the recurrence.
 *
 * @param written the outer product of k and v
 */
record Step(Block block, Tile weights, Tile written, Tile forget) {
    Tile admit() {
        return block.p.full(1).sub(forget);
    }

    /** z */
    Tile candidate(Tile h) {
        Tile x = block.mma(written, h, weights);
        return weights.dtype() == DType.F32 ? x.tanh() : x.fastTanh();
    }

    Tile advance(Tile h) {
        return candidate(h).mul(admit()).add(h.mul(forget));
    }
}
