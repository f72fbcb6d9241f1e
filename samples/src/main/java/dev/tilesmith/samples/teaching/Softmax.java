package dev.tilesmith.samples.teaching;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.Kernel;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;

/** Reductions: each block normalises whole rows. The padding of a row needs no thought. */
public final class Softmax extends Kernel {
    private final Dim m = dim("M"), n = fixed("N", 32768);
    private final Tensor x = in("x", m, n);
    private final Tensor y = out("y", m, n).typeOf(x);

    public Softmax() {
        super("softmax", "y = softmax(x) along each row");
    }

    @Override
    protected void body(KernelBuilder p) {
        int elements = 32 * p.warps(4, 8, 16) * p.tunable("PER_THREAD", 32, 16);
        Span rows = p.grid(m, Math.max(1, elements / n.paddedSize())), columns = n.whole();
        Tile scores = x.load(rows, columns);
        Tile weights = scores.sub(scores.maxOver(1)).exp();
        y.store(weights.mul(p.full(1).div(weights.sumOver(1))), rows, columns);
    }
}
