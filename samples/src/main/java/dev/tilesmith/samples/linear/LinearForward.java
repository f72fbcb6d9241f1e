package dev.tilesmith.samples.linear;


import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The forward pass. For a backward one, it saves the state now and then, and u at every step. */
public final class LinearForward extends LinearPass {
  private static final int STEPS = 2;

  private final Tensor o = out("o", batch, time, heads, valueWidth).typeOf(q);
  private final Tensor ht =
      out("ht", sequences.count(), heads, keyWidth, valueWidth).mayReplace(h0);
  private final Tensor checkpoints = saved("checkpoints", snapshots(checkpointSteps)).typeOf(q);
  private final @Nullable Tensor u =
      variant.isLowRank() ? saved("u", batch, time, heads, valueWidth).typeOf(q) : null;

  public LinearForward(Variant variant) {
    super(
        variant,
        "forward",
        switch (variant) {
          case GLA -> "S = exp(g + gk + gv) S + k v^T, o = scale q^T S";
          case IPLR -> "S = S + b (a^T S) + k v^T, o = scale q^T S";
          case DPLR -> "S = exp(gk) S + b (a^T S) + k v^T, o = scale q^T S";
        });
  }

  @Override
  protected List<Map.Entry<String, Object>> key() {
    return variant == Variant.IPLR ? super.key().subList(0, 1) : super.key();
  }

  @Override
  protected void plan(PlanBuilder plan) {
    boolean saves = checkpoints.isPresent();
    int choice =
        saves ? plan.tunable("PLAN", CHUNKS, SPLIT) : plan.tunable("PLAN", CHUNKS, SPLIT, STEPS);
    if (choice == STEPS) {
      plan.launch("steps", this::stepByStep);
    } else {
      new Sweep(
              this,
              Role.READER,
              values(List.of(), List.of(v)),
              h0,
              ht,
              o,
              saves ? u : null,
              saves ? checkpoints : null,
              checkpointSteps)
          .launch(plan, choice == SPLIT);
    }
  }

  /** The recurrence as written, for decoding: the state passes through registers once. */
  private void stepByStep(KernelBuilder p) {
    p.warps(4);
    Span
        columns =
            p.grid(valueWidth, Math.min(p.tunable("BV", 64, 32, 16), valueWidth.paddedSize())),
        rows = keyWidth.whole();
    Head head = gridOfHeads(p);
    Var state =
        p.var(h0.loadOrZeros(head.number(), head.index(), rows, columns).padded(0).arrange(4));
    p.loop(
        head.time().tiles(1),
        step -> {
          Function<Tensor, Tile> column =
              tensor ->
                  tensor
                      .load(head.at(tensor, step, rows))
                      .padded(0)
                      .reshape(Side.isScalar(tensor) ? 1 : rows.size(), 1);
          Function<Tensor, Tile> row =
              tensor -> tensor.load(head.at(tensor, step, columns)).padded(0);
          Tile before = state.get();
          Tile after =
              Stream.concat(
                      keys().gates().stream().map(column),
                      values(List.of(), List.of()).gates().stream().map(row))
                  .reduce(Tile::add)
                  .map(gates -> before.mul(gates.exp()))
                  .orElse(before)
                  .add(column.apply(k).mul(row.apply(v)));
          if (variant.isLowRank()) {
            after =
                after.add(
                    column
                        .apply(lowRank.getLast())
                        .mul(column.apply(lowRank.getFirst()).mul(before).sumOver(0)));
          }
          state.set(after);
          o.store(column.apply(q).mul(after).sumOver(0).mul(scale()), head.at(o, step, columns));
        });
    ht.store(state.get(), head.number(), head.index(), rows, columns);
  }
}
