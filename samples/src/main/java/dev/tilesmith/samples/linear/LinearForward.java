package dev.tilesmith.samples.linear;

import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.dsl.Tensor;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The forward pass. For a backward one, it saves the state now and then, and u at every step. */
public final class LinearForward extends LinearPass {
    /** The value of {@code PLAN} that only this pass has. */
    private static final int STEPS = 2;

    private final Tensor o = out("o", batch, time, heads, valueWidth).typeOf(q);
    private final Tensor ht = out("ht", sequences.count(), heads, keyWidth, valueWidth)
            .mayReplace(h0)
            .optional();
    private final Tensor checkpoints =
            saved("checkpoints", snapshots(checkpointSteps)).typeOf(q);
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
        int choice = saves ? plan.tunable("PLAN", CHUNKS, SPLIT) : plan.tunable("PLAN", CHUNKS, SPLIT, STEPS);
        if (choice == STEPS) {
            plan.launch("steps", p -> new StepByStep(p, this).run(o, ht));
        } else {
            new Sweep(
                            this,
                            Role.READER,
                            values(List.of(), List.of(v)),
                            h0,
                            ht,
                            o,
                            saves ? u : null,
                            saves ? new Snapshots(this, Role.READER, checkpoints, checkpointSteps) : Sweep.Witness.NONE)
                    .launch(plan, SweepShape.choose(plan, this), choice == SPLIT);
        }
    }
}
