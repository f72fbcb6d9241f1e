package dev.tilesmith.samples.teaching;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.Interval;
import dev.tilesmith.dsl.Kernel;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Scalar;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;

/** Causal flash attention, forward: the first product's result feeds the second in registers. */
public final class Attention extends Kernel {
    private final Dim batch = dim("B"), time = dim("T"), heads = dim("H"), width = fixed("D", 256);
    private final Tensor q = in("q", batch, time, heads, width);
    private final Tensor k = in("k", batch, time, heads, width).typeOf(q);
    private final Tensor v = in("v", batch, time, heads, width).typeOf(q);
    private final Tensor o = out("o", batch, time, heads, width).typeOf(q);
    private final Scalar scale = scalar("scale");

    public Attention() {
        super("attention", "o = softmax(scale q k^T) v, each step seeing itself and earlier ones");
    }

    @Override
    protected void body(KernelBuilder p) {
        int warps = p.warps(4, 8), height = 16 * warps * p.tunable("ROWS_PER_LANE", 1, 2);
        int step = p.tunable("BN", 64, 32, 128);
        // Tensor cores that can read shared memory take staged queries from there, sparing registers.
        boolean staged = p.tunable("STAGE_Q", 1, 0) == 1;
        // The last rows have the most to do, so they start first.
        Span rows = time.tiles(height).lastToFirst().get(p.grid(time.ceilDiv(height))), d = width.whole(16);
        int registers = height * (d.size() + step + (staged ? 0 : d.size() / 2)) / (32 * warps);
        p.require(registers <= 192, "the sums and scores must fit the registers");
        // One block's softmax then runs beside another's products.
        p.residentBlocks(registers <= 96 && q.dtype().bytes() == 2 ? 2 : 1);
        Tile h = p.grid(heads), b = p.grid(batch);
        Tile queries = (staged ? q.stage(b, rows, h, d).load() : q.load(b, rows, h, d)).padded(0);
        Tile first = rows.index().mul(height);
        Tile position = rows.positions().padded(0).expand(1);

        Var peak = p.var(p.full(Double.NEGATIVE_INFINITY, height, 1));
        Var total = p.var(p.zeros(height, 1));
        Var sum = p.var(p.zeros(height, d.size()));
        Interval visible = time.all().take(first.add(height));
        p.stages(2, 3);
        p.pipelined(visible.tiles(step), keys -> {
            Tile products = queries.matmul(k.load(b, keys, h, d).padded(0).transpose());
            Var masked = p.var(products.mul(scale.orElse(1 / Math.sqrt(width.size()))));
            Tile firstKey = keys.index().mul(keys.size());
            p.when( // Only the last few tiles reach past the diagonal.
                    firstKey.add(keys.size()).gt(first), () -> {
                        Tile seen = p.iota(keys.size()).add(firstKey).le(position);
                        masked.set(seen.select(masked.get(), Double.NEGATIVE_INFINITY));
                    });
            Tile scores = masked.get();
            Tile newPeak = peak.get().max(scores.maxOver(1));
            Tile weights = scores.sub(newPeak).exp(),
                    fade = peak.get().sub(newPeak).exp();
            total.set(total.get().mul(fade).add(weights.sumOver(1)));
            sum.set(sum.get()
                    .mul(fade)
                    .mma(weights.to(q.dtype()), v.load(b, keys, h, d).padded(0)));
            peak.set(newPeak);
        });
        o.store(sum.get().mul(p.full(1).div(total.get())), b, rows, h, d);
    }
}
