package dev.tilesmith.samples.teaching;

import static dev.tilesmith.ir.DType.I32;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.Kernel;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.runtime.Operator;

/**
 * Integers, a gather and an argmax. Each block walks one row of any length, rescaling its sum as the peak rises. A
 * label that is no class, such as -100, gives no loss.
 */
public final class CrossEntropy extends Kernel {
    public static final Operator OPERATOR =
            new Operator("cross-entropy", new CrossEntropy(), new CrossEntropyBackward());

    private final Dim m = dim("M"), v = dim("V");
    private final Tensor logits = in("logits", m, v);
    private final Tensor labels = in("labels", m).indicesOf(v);
    private final Tensor loss = out("loss", m);
    private final Tensor prediction = out("prediction", m).type(I32);
    private final Tensor logSums = saved("log_sums", m);

    public CrossEntropy() {
        super("cross-entropy.forward", "loss = -log softmax(logits)[label], and the likeliest class");
    }

    @Override
    protected void body(KernelBuilder p) {
        int width = 32 * p.warps(4, 8) * p.tunable("PER_THREAD", 16, 32);
        Tile row = p.grid(m);
        // A finite start keeps a tile of masked logits from giving infinity minus infinity.
        Var peak = p.var(p.full(-Float.MAX_VALUE)), total = p.var(p.zeros());
        Var best = p.var(p.constant(0));
        p.loop(v.tiles(width), classes -> {
            Tile scores = logits.load(row, classes);
            Tile newPeak = peak.get().max(scores.maxOver(0));
            Tile fade = peak.get().sub(newPeak).exp();
            total.set(total.get().mul(fade).add(scores.sub(newPeak).exp().sumOver(0)));
            p.when(
                    newPeak.gt(peak.get()),
                    () -> best.set(scores.argMaxOver(0).add(classes.index().mul(width))));
            peak.set(newPeak);
        });
        Tile logSum = peak.get().add(total.get().log()), label = labels.load(row);
        Tile counts = label.ge(0).and(label.lt(v.value()));
        loss.store(counts.select(logSum.sub(logits.gather(row, label)), 0), row);
        prediction.store(best.get(), row);
        if (logSums.isPresent()) {
            logSums.store(logSum, row);
        }
    }
}
