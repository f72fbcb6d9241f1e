package dev.tilesmith.samples.m2rnn;

import static dev.tilesmith.ir.DType.F32;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.dsl.Scalar;
import dev.tilesmith.dsl.Shared;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.samples.common.Total;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.Function;

/**
 * The backward pass, last chunk first. It replays a chunk from its checkpoint into shared memory, and then walks it
 * backwards.
 */
public final class M2rnnBackward extends M2rnnPass {
    private static final int PARTIAL_SUMS = 4;

    private final Tensor checkpoints = in("checkpoints", sequences.slots(chunk).count(), heads, keyWidth, valueWidth)
            .typeOf(q);
    private final Tensor dOut = in("do", batch, time, heads, valueWidth).typeOf(q);
    private final Tensor dht = in("dht", sequences.count(), heads, keyWidth, valueWidth)
            .typeOf(q, F32)
            .optional();
    private final Tensor dq = gradient(q),
            dk = gradient(k),
            dv = gradient(v),
            dw = gradient(w),
            df = gradient(f),
            dh0 = gradient(h0);
    private final Scalar clipping = scalar("gradient-clipping");

    private record Totals(Total dq, Total dk, Total dv, Total dw, Total df) {}

    public M2rnnBackward() {
        super("m2rnn.backward", "the gradients of m2rnn");
    }

    @Override
    protected void plan(PlanBuilder plan) {
        Warps warps = chooseWarps(plan);
        Dim one = Dim.of(1), rowBlocks = rowBlocks(warps);
        Totals totals = new Totals(
                new Total(plan, dq, q.dtype(), one, 2, heads),
                new Total(plan, dk, q.dtype(), one, 2, heads),
                new Total(plan, dv, q.dtype(), rowBlocks, 2, heads),
                new Total(plan, dw, F32, rowBlocks.times(sequences.count()), 0, heads),
                new Total(plan, df, F32, rowBlocks, 2, heads));
        plan.launch("steps", p -> new Sweep(new Block(p, warps), totals).run());
        List.of(totals.dq, totals.dk, totals.dv, totals.dw, totals.df).forEach(Total::finish);
    }

    private final class Sweep {
        private final Block block;
        private final KernelBuilder p;
        private final Totals totals;
        private final Var dState;

        /** Transposed, and apart for each row group. */
        private final Var dWeights;

        Sweep(Block block, Totals totals) {
            this.block = block;
            this.p = block.p;
            this.totals = totals;
            dState = p.var(block.loadState(dht));
            dWeights = p.var(p.zeros(block.warps.down(), block.columns.size(), block.columns.size()));
        }

        void run() {
            p.pipelined(block.chunks().lastToFirst(), steps -> {
                Block.Recurrence recurrence = block.new Recurrence(steps);
                walkBack(steps, recurrence, replay(steps, recurrence));
            });
            Tile part =
                    block.sequence.number().mul(rowBlocks(block.warps).value()).add(block.rows.index());
            totals.dw.store(dWeights.get().sumOver(0).transpose(), part, block.head, block.columns, block.columns);
            if (dh0.isPresent()) {
                block.storeState(dh0, block.sequence.number(), dState.get());
            }
        }

        /** Returns the state before each step. On the way, {@code dq = h do}. */
        private Shared replay(Span steps, Block.Recurrence recurrence) {
            Shared states =
                    p.shared("states", q.dtype(), steps.size(), block.warps.down(), GROUP, block.columns.size());
            Shared dOuts = block.stage(dOut, steps, block.columns);
            Var state = p.var(
                    block.grouped(checkpoints.load(block.checkpointOf(steps), block.head, block.rows, block.columns)));
            p.loop(block.bursts(steps), burst -> {
                StepProducts dQueries = overColumns(dOuts, burst);
                Function<Tile, Step> inputs = recurrence.burst(burst);
                Tile h = state.get();
                for (int i = 0; i < BURST; i++) {
                    states.at(burst.mul(BURST).add(i)).store(h);
                    h = inputs.apply(p.constant(i)).advance(h);
                    dQueries.add(p.constant(i), h.to(q.dtype()));
                }
                state.set(h);
                store(totals.dq, dQueries, steps.part(BURST, burst));
            });
            return states;
        }

        private void walkBack(Span steps, Block.Recurrence recurrence, Shared states) {
            Shared keys = block.stage(k, steps, block.rows), values = block.stage(v, steps, block.columns);
            OuterProducts reads = new OuterProducts(block, q, dOut, steps);
            Shared dValueSums = block.groupSums(steps);
            Shared dForgetSums =
                    p.shared("df_sums", F32, steps.size(), block.warps.down() * PARTIAL_SUMS * block.warps.across());
            p.loop(block.bursts(steps), done -> {
                Tile burst = block.bursts(steps).sub(1).sub(done);
                StepProducts dKeys = overColumns(values, burst), dValues = block.overRows(keys, burst);
                Function<Tile, Step> inputs = recurrence.burst(burst);
                BinaryOperator<Tile> addRead = reads.adder(burst);
                Tile dh = dState.get();
                for (int number = BURST - 1; number >= 0; number--) {
                    Tile i = p.constant(number), position = burst.mul(BURST).add(i);
                    Step step = inputs.apply(i);
                    Tile h = states.at(position).load(), z = step.candidate(h);
                    dh = clip(addRead.apply(dh, i), position.lt(steps.length()));
                    Tile dx = p.full(1).sub(z.mul(z)).mul(step.admit()).mul(dh).to(q.dtype());
                    dForgetSums.at(position).store(partialSums(h.sub(z).mul(dh)));
                    dKeys.add(i, dx);
                    dValues.add(i, dx.transpose());
                    dWeights.set(dWeights.get().mma(dx.transpose(), h));
                    dh = block.mma(dh.mul(step.forget()), dx, block.weights.transpose());
                }
                dState.set(dh);
                store(totals.dk, dKeys, steps.part(BURST, burst));
                dValueSums.part(0, BURST, burst).store(dValues.byStep());
            });
            block.storeSums(totals.dv, dValueSums, steps, block.columns);
            block.storeSums(totals.df, dForgetSums, steps);
        }

        /** A step past the end must pass the gradient on as it is. */
        private Tile clip(Tile dh, Tile isRealStep) {
            if (!clipping.isPresent()) {
                return dh;
            }
            Tile limit = isRealStep.select(clipping.orElse(0).abs(), Double.POSITIVE_INFINITY);
            return dh.min(limit).max(limit.neg());
        }

        /** A few sums for each warp. The remaining shuffles are cheaper once a burst. */
        private Tile partialSums(Tile state) {
            int down = block.warps.down(), across = block.warps.across();
            return state.reshape(down, GROUP / PARTIAL_SUMS, PARTIAL_SUMS, across, block.columns.size() / across)
                    .permute(0, 2, 3, 1, 4)
                    .reshape(down * PARTIAL_SUMS * across, GROUP / PARTIAL_SUMS * block.columns.size() / across)
                    .sumOver(1);
        }

        private StepProducts overColumns(Shared vectors, Tile burst) {
            return new StepProducts(
                    p, block.warps.down(), GROUP, ofBurst(vectors, burst).transpose());
        }

        private void store(Total total, StepProducts perRow, Span steps) {
            total.store(
                    perRow.byStep().reshape(BURST, block.rows.size()),
                    p.constant(0),
                    block.sequence.batch(),
                    steps,
                    block.head,
                    block.rows);
        }
    }
}
