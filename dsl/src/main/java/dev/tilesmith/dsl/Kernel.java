package dev.tilesmith.dsl;

/**
 * A program of one kernel.
 *
 * {@snippet :
 * final class Twice extends Kernel {
 *   private final Dim n = dim("N");
 *   private final Tensor x = in("x", n), y = out("y", n).typeOf(x);
 *
 *   Twice() {
 *     super("twice", "y = 2 x");
 *   }
 *
 *   protected void body(KernelBuilder p) {
 *     Span i = p.grid(n, p.tunable("BLOCK", 1024, 4096));
 *     y.store(x.load(i).mul(2), i);
 *   }
 * }
 * }
 */
public abstract class Kernel extends Program {
    protected Kernel(String name, String description) {
        super(name, description);
    }

    /** What one block does. Java's {@code if} and {@code for} run while tracing. */
    protected abstract void body(KernelBuilder p);

    @Override
    protected final void plan(PlanBuilder plan) {
        plan.launch("kernel", this::body);
    }
}
