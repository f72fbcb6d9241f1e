package dev.tilesmith.samples.teaching;

import static dev.tilesmith.ir.DType.F32;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.Kernel;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Scalar;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.runtime.Operator;

/** An operator with a gradient: the forward kernel saves one number a row for {@link RmsNormBackward}. */
public final class RmsNorm extends Kernel {
    public static final Operator OPERATOR = new Operator("rms-norm", new RmsNorm(), new RmsNormBackward());

    private final Dim m = dim("M"), n = fixed("N", 32768);
    private final Tensor x = in("x", m, n);
    private final Tensor w = in("w", n).typeOf(x, F32);
    private final Tensor y = out("y", m, n).typeOf(x);
    private final Tensor scales = saved("scales", m);
    private final Scalar eps = scalar("eps");

    public RmsNorm() {
        super("rms-norm.forward", "y = w x / sqrt(mean(x^2) + eps) along each row");
    }

    @Override
    protected void body(KernelBuilder p) {
        int elements = 32 * p.warps(4, 8, 16) * p.tunable("PER_THREAD", 32, 16);
        Span rows = p.grid(m, Math.max(1, elements / n.paddedSize())), columns = n.whole();
        Tile values = x.load(rows, columns);
        Tile scale = values.mul(values)
                .sumOver(1)
                .div(n.size())
                .add(eps.orElse(1e-6))
                .rsqrt();
        y.store(values.mul(scale).mul(w.load(columns)), rows, columns);
        if (scales.isPresent()) {
            scales.store(scale, rows);
        }
    }
}
