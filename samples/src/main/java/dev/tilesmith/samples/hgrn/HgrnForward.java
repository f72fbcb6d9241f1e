package dev.tilesmith.samples.hgrn;

import static dev.tilesmith.ir.DType.F32;

import dev.tilesmith.dsl.Interval;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;

/** {@code h = exp(g) h + x}, and {@code o = h}. */
public final class HgrnForward extends HgrnPass {
    private final Tensor x = in("x", batch, time, width);
    private final Tensor g = in("g", batch, time, width).typeOf(x, F32);
    private final Tensor h0 = state("h0", x);
    private final Tensor o = out("o", batch, time, width).typeOf(x);
    private final Tensor ht = out("ht", sequences.count(), width).mayReplace(h0).optional();

    public HgrnForward() {
        super("hgrn.forward", "h = exp(g) h + x, o = h");
    }

    @Override
    Interval order(Interval steps) {
        return steps;
    }

    @Override
    Tensor initialState() {
        return h0;
    }

    @Override
    Tensor finalState() {
        return ht;
    }

    @Override
    Tile decay(Place place) {
        return place.load(g).exp();
    }

    @Override
    Tile value(Place place, Tile decay) {
        return place.load(x);
    }

    @Override
    void finish(Place place, Tile before, Tile after) {
        place.store(o, after);
    }
}
