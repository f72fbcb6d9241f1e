package dev.tilesmith.samples.teaching;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.Kernel;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Var;

/** Tensor cores and a pipelined loop: each block accumulates one tile of the product. */
public final class Matmul extends Kernel {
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
    Span rows = p.grid(m, p.tunable("BM", 128, 64)),
        columns = p.grid(n, p.tunable("BN", 128, 256, 64));
    p.require(rows.size() * columns.size() <= warps * 32 * 128, "the sum must fit the registers");
    Var sum = p.var(p.zeros(rows, columns));
    p.pipelined(
        k.tiles(p.tunable("BK", 32, 64)),
        ks -> sum.set(sum.get().mma(a.load(rows, ks), b.load(ks, columns), 2, warps / 2)));
    c.store(sum.get(), rows, columns);
  }
}
