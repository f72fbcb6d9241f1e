package dev.tilesmith.samples.linear;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.dsl.Tensor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The backward pass. A sweep takes the state's gradient back through time, and gives dv and du on the way. Then
 * {@link SideGradients} finds the gradients along the keys, for all segments at once, unless the sweep could find them
 * itself as {@link UniformGradients}.
 */
public final class LinearBackward extends LinearPass {

    /** Long enough to make the snapshots cheap, and short enough to fill a GPU from a few heads. */
    final Dim segmentSteps = Dim.of(256);

    final Tensor checkpoints = in("checkpoints", snapshots(checkpointSteps)).typeOf(q);
    private final @Nullable Tensor u = variant.isLowRank() ? perStep("u", valueWidth) : null;
    final Tensor dOut = perStep("do", valueWidth);
    private final Tensor dht = state("dht");
    private final Map<Tensor, Tensor> gradients = new HashMap<>();

    public LinearBackward(Variant variant) {
        super(variant, "backward", "the gradients of " + variant);
        Stream.of(List.of(q, k, v), lowRank, keyGates, valueGates, List.of(h0))
                .flatMap(List::stream)
                .forEach(input -> gradients.put(input, gradient(input)));
    }

    /** The output for an input's gradient. Intermediate results have none. */
    Optional<Tensor> gradientOf(Tensor tensor) {
        return Optional.ofNullable(gradients.get(tensor));
    }

    @Override
    protected void plan(PlanBuilder plan) {
        boolean split = plan.tunable("PLAN", CHUNKS, SPLIT) == SPLIT;
        SweepShape shape = SweepShape.choose(plan, this);
        Tensor dv = gradientOf(v).orElseThrow();
        if (shape.steps() == SweepShape.LONG && shape.rows() >= valueWidth.size() && keyWidth.size() <= 128) {
            sweep(dv, null, new UniformGradients(this)).launch(plan, shape, split);
            return;
        }
        Tensor du = u == null ? null : plan.workspace("du", operands(), batch, time, heads, valueWidth);
        Tensor dStates = plan.workspace("d_states", operands(), snapshots(segmentSteps));
        Side values =
                u == null || du == null ? values(List.of(dOut), List.of(v)) : values(List.of(dOut, du), List.of(v, u));
        // The gradient of gv needs the value side's own kernel, which yields dv as well.
        boolean gatesValues = !values.gates().isEmpty();
        sweep(gatesValues ? null : dv, du, new Snapshots(this, Role.WRITER, dStates, segmentSteps))
                .launch(plan, shape, split);
        new SideGradients(plan, this, keys(), values, dStates).launch("keys");
        if (gatesValues) {
            new SideGradients(plan, this, values, keys(), dStates).launch("values");
        }
    }

    private Sweep sweep(@Nullable Tensor dv, @Nullable Tensor du, Sweep.Witness witness) {
        Side values = values(List.of(dOut), List.of());
        return new Sweep(this, Role.WRITER, values, dht, gradientOf(h0).orElseThrow(), dv, du, witness);
    }
}
