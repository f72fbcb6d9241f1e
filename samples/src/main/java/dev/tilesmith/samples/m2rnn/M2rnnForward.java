package dev.tilesmith.samples.m2rnn;

import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.dsl.Shared;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.samples.common.Total;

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
        plan.launch("steps", p -> steps(new Block(p, warps), output));
        output.finish();
    }

    private void steps(Block block, Total output) {
        KernelBuilder p = block.p;
        Var state = p.var(block.loadState(h0));
        p.pipelined(block.chunks(), steps -> {
            if (checkpoints.isPresent()) {
                block.storeState(checkpoints, block.checkpointOf(steps), state.get());
            }
            Block.Recurrence recurrence = block.new Recurrence(steps);
            Shared queries = block.stage(q, steps, block.rows), outputs = block.groupSums();
            p.loop(block.bursts(steps), burst -> {
                StepProducts read = block.overRows(queries, burst);
                Tile h = state.get();
                for (int i = 0; i < BURST; i++) {
                    h = recurrence.advance(h, burst.mul(BURST).add(i));
                    read.add(i, h.to(q.dtype()).transpose());
                }
                state.set(h);
                outputs.part(0, BURST, burst).store(read.byStep());
            });
            block.storeSums(output, outputs, steps, block.columns);
        });
        if (ht.isPresent()) {
            block.storeState(ht, block.sequence.number(), state.get());
        }
    }
}
