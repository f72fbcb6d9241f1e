package dev.tilesmith.samples.teaching;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.Kernel;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;

/** The smallest kernel: each block adds one tile. */
public final class VectorAdd extends Kernel {
    private final Dim n = dim("N");
    private final Tensor x = in("x", n);
    private final Tensor y = in("y", n).typeOf(x);
    private final Tensor sum = out("sum", n).typeOf(x);

    public VectorAdd() {
        super("vector-add", "sum = x + y");
    }

    @Override
    protected void body(KernelBuilder p) {
        Span i = p.grid(n, p.tunable("BLOCK", 2048, 1024, 4096));
        sum.store(x.load(i).add(y.load(i)), i);
    }
}
