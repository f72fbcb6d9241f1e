package dev.tilesmith.samples.teaching;

import static dev.tilesmith.ir.DType.F32;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.Kernel;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;

/** Conditions as numbers: the gradient is the softmax, less one at the label. */
public final class CrossEntropyBackward extends Kernel {
    private final Dim m = dim("M"), v = dim("V");
    private final Tensor logits = in("logits", m, v);
    private final Tensor labels = in("labels", m).indicesOf(v);
    private final Tensor logSums = in("log_sums", m).type(F32);
    private final Tensor dloss = in("dloss", m).type(F32);
    private final Tensor dlogits = gradient(logits);

    public CrossEntropyBackward() {
        super("cross-entropy.backward", "the gradient of the logits");
    }

    @Override
    protected void body(KernelBuilder p) {
        Span classes = p.grid(v, p.tunable("BLOCK", 4096, 2048, 8192));
        Tile row = p.grid(m), label = labels.load(row);
        Tile softmax = logits.load(row, classes).sub(logSums.load(row)).exp();
        Tile slope = softmax.sub(classes.indices().eq(label).to(F32));
        Tile counts = label.ge(0).and(label.lt(v.value()));
        dlogits.store(counts.select(slope.mul(dloss.load(row)), 0), row, classes);
    }
}
