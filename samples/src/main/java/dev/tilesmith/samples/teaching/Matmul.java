package dev.tilesmith.samples.teaching;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.Kernel;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;

/** Tensor cores and a pipelined loop: each block accumulates one tile of the product. */
public final class Matmul extends Kernel {
    /** How many rows of tiles a band has. */
    private static final int BAND = 16;

    private final Dim m = dim("M"), n = dim("N"), k = dim("K");
    private final Tensor a = in("a", m, k);
    private final Tensor b = in("b", k, n).typeOf(a);
    private final Tensor c = out("c", m, n).typeOf(a);

    public Matmul() {
        super("matmul", "c = a b");
    }

    @Override
    protected void body(KernelBuilder p) {
        int warps = p.warps(4, 8);
        int height = p.tunable("BM", 128, 64), width = p.tunable("BN", 128, 256, 64);
        p.require(height * width <= warps * 32 * 128, "the sum must fit the registers");

        // Blocks go down the columns of one band of rows after another. Those that run together then
        // need little of a and of b, and find most of it in the L2 cache.
        Dim down = m.ceilDiv(height), across = n.ceilDiv(width);
        Tile block = p.grid(down.times(across)), perBand = across.value().mul(BAND);
        Tile top = block.div(perBand).mul(BAND), inBand = block.rem(perBand);
        Tile bandHeight = down.value().sub(top).min(BAND);
        Span rows = m.tiles(height).get(top.add(inBand.rem(bandHeight))),
                columns = n.tiles(width).get(inBand.div(bandHeight));

        Var sum = p.var(p.zeros(rows, columns));
        int deepest = 128 / a.dtype().bytes();
        p.pipelined(
                k.tiles(p.tunable("BK", deepest, deepest / 2)),
                ks -> sum.set(sum.get().mma(a.load(rows, ks), b.load(ks, columns), 2, warps / 2)));
        c.store(sum.get(), rows, columns);
    }
}
