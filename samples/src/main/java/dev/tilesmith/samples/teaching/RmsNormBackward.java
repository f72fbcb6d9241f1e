package dev.tilesmith.samples.teaching;

import static dev.tilesmith.ir.DType.F32;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;

/** Two kernels and atomics: every row adds to the weights' gradient, in an F32 workspace. */
public final class RmsNormBackward extends Program {
    private final Dim m = dim("M"), n = fixed("N", 32768);
    private final Tensor x = in("x", m, n);
    private final Tensor w = in("w", n).typeOf(x, F32);
    private final Tensor scales = in("scales", m).type(F32);
    private final Tensor dy = in("dy", m, n).typeOf(x);
    private final Tensor dx = gradient(x), dw = gradient(w);

    public RmsNormBackward() {
        super("rms-norm.backward", "the gradients of x and w");
    }

    @Override
    protected void plan(PlanBuilder plan) {
        Tensor total = plan.workspace("total", F32, n);
        plan.launch("rows", p -> rows(p, total));
        plan.launch("round", p -> {
            p.warps(4);
            Span columns = p.grid(n, 1024);
            dw.store(total.load(columns), columns);
        });
    }

    /** A block takes many steps of rows, so that it needs few atomics for the work it does. */
    private void rows(KernelBuilder p, Tensor total) {
        int threads = 32 * p.warps(8, 4, 16), height = Math.max(1, 16 * threads / n.paddedSize());
        p.require(n.paddedSize() <= 64 * threads, "a row must fit the registers");
        int steps = p.tunable("STEPS", 16, 4, 64);
        Span share = p.grid(m, steps * height), columns = n.whole();
        Tile weights = w.load(columns);
        Var sum = p.var(p.zeros(height, columns.size()));
        p.loop(p.constant(steps), step -> {
            Span rows = share.part(height, step);
            Tile scale = scales.load(rows).expand(1),
                    normal = x.load(rows, columns).mul(scale);
            Tile gradient = dy.load(rows, columns), weighted = gradient.mul(weights);
            Tile along = weighted.mul(normal).sumOver(1).div(n.size());
            dx.store(weighted.sub(normal.mul(along)).mul(scale), rows, columns);
            sum.set(sum.get().add(gradient.mul(normal).padded(0)));
        });
        total.atomicAdd(sum.get().sumOver(0), columns);
    }
}
