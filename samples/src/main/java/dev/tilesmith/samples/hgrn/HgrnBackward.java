package dev.tilesmith.samples.hgrn;

import static dev.tilesmith.ir.DType.F32;

import dev.tilesmith.dsl.Interval;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;

/** The same scan from the last step to the first: {@code dx = do + dh}, then {@code dh = exp(g) dx}. */
public final class HgrnBackward extends HgrnPass {
    private final Tensor o = in("o", batch, time, width);
    private final Tensor g = in("g", batch, time, width).typeOf(o, F32);
    private final Tensor h0 = state("h0", o);
    private final Tensor dOut = in("do", batch, time, width).typeOf(o);
    private final Tensor dht = state("dht", o);
    private final Tensor dx = out("dx", batch, time, width).typeOf(o);
    private final Tensor dg = gradient(g), dh0 = gradient(h0);

    public HgrnBackward() {
        super("hgrn.backward", "the gradients of hgrn");
    }

    @Override
    Interval order(Interval steps) {
        return steps.reversed();
    }

    @Override
    Tensor initialState() {
        return dht;
    }

    @Override
    Tensor finalState() {
        return dh0;
    }

    @Override
    Tile decay(Place place) {
        return place.load(g).exp();
    }

    @Override
    Tile value(Place place, Tile decay) {
        return place.load(dOut).mul(decay);
    }

    @Override
    void finish(Place place, Tile before, Tile after) {
        // Time runs backwards here, so the state that a step started from is the next element of o.
        Place previous = new Place(place.sequence(), place.steps().shift(1), place.channels());
        Tile h = previous.load(o).padded(h0.loadOrZeros(place.sequence().number(), place.channels()));
        place.store(dx, place.load(dOut).add(before));
        place.store(dg, after.mul(h));
    }
}
