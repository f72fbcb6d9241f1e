package dev.tilesmith.samples.m2rnn;

import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.dsl.Shared;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Tiling;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.samples.common.Total;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;

/** The forward pass. For a backward one, it saves the state at the start of each chunk. */
public final class M2rnnForward extends M2rnnPass {
    private final Tensor o = out("o", batch, time, heads, valueWidth).typeOf(q);
    private final Tensor ht = out("ht", sequences.count(), heads, keyWidth, valueWidth)
            .mayReplace(h0)
            .optional();
    private final Tensor checkpoints = saved(
                    "checkpoints", sequences.slots(chunk).count(), heads, keyWidth, valueWidth)
            .typeOf(q);

    public M2rnnForward() {
        super("m2rnn.forward", "z = tanh(h w + k v^T), h = f h + (1 - f) z, o = q^T h");
    }

    @Override
    protected void plan(PlanBuilder plan) {
        Warps warps = chooseWarps(plan);
        Total output = new Total(plan, o, o.dtype(), rowBlocks(warps), 2, heads);
        boolean decodes = !checkpoints.isPresent() && plan.tunable("DECODING", 0, 1) == 1;
        plan.launch("steps", p -> {
            Block block = new Block(p, warps);
            Var state = p.var(block.loadState(h0));
            if (decodes) {
                decode(block, state, output);
            } else {
                sweep(block, state, output);
            }
            if (ht.isPresent()) {
                block.storeState(ht, block.sequence.number(), state.get());
            }
        });
        output.finish();
    }

    /** For a single step, short code that waits for memory just once is best. So even w is loaded with the step. */
    private void decode(Block block, Var state, Total output) {
        block.p.loop(block.sequence.time().tiles(1), step -> {
            Tile weights = block.loadWeights(), forget = block.load(f, step).padded(0);
            Tile query = block.asColumn(block.load(q, step, block.rows)),
                    key = block.asColumn(block.load(k, step, block.rows));
            Tile written = key.mul(block.load(v, step, block.columns).padded(0));
            state.set(new Step(block, weights, written, forget).advance(state.get()));
            Tile read = block.ungrouped(state.get().mul(query)).sumOver(0);
            output.store(read, block.rows.index(), block.at(block.head, step, block.columns));
        });
    }

    private void sweep(Block block, Var state, Total output) {
        KernelBuilder p = block.p;
        // With nothing to save, longer chunks spread the cost of fetching them.
        Tiling chunks = checkpoints.isPresent()
                ? block.chunks()
                : block.sequence.time().tiles(p.tunable("BT", chunk.size(), 2 * chunk.size()));
        p.pipelined(chunks, steps -> {
            if (checkpoints.isPresent()) {
                block.storeState(checkpoints, block.checkpointOf(steps), state.get());
            }
            Block.Recurrence recurrence = block.new Recurrence(steps);
            Shared queries = block.stage(q, steps, block.rows), outputs = block.groupSums(steps);
            p.loop(block.bursts(steps), burst -> {
                StepProducts read = block.overRows(queries, burst);
                Function<Tile, Step> inputs = recurrence.burst(burst);
                Consumer<Tile> step = i -> {
                    state.set(inputs.apply(i).advance(state.get()));
                    read.add(i, state.get().to(q.dtype()).transpose());
                };
                Tile left = steps.length().sub(burst.mul(BURST));
                p.when(
                        left.ge(BURST),
                        () -> IntStream.range(0, BURST).forEach(i -> step.accept(p.constant(i))),
                        () -> p.loop(left, step));
                outputs.part(0, BURST, burst).store(read.byStep());
            });
            block.storeSums(output, outputs, steps, block.columns);
        });
    }
}
