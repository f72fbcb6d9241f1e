package dev.tilesmith.samples.linear;

import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Shared;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.ir.DType;
import java.util.function.BiFunction;

/**
 * The gradients along the keys under a {@link UniformDecay}. They need no scaled operands, so the backward sweep finds
 * them on its way, from the tiles that it has fetched anyway. Its block must hold the whole state, and each of its
 * chunks must begin at a checkpoint. Tiles are [steps, channels].
 */
record UniformGradients(LinearBackward pass) implements Sweep.Witness {
    @Override
    public void beforeChunk(Sweep.Block block, Span steps, Var dState, UniformDecay decay) {
        Head head = block.head();
        KernelBuilder p = head.p();
        DType type = pass.operands();
        BiFunction<Tensor, Span, Tile> read = (tensor, channels) ->
                tensor.load(head.at(tensor, steps, channels)).padded(0);
        Tile q = read.apply(pass.q, block.keys()), k = read.apply(pass.k, block.keys());
        Tile v = read.apply(pass.v, block.rows()), dOut = read.apply(pass.dOut, block.rows());
        Tile slot = pass.sequences
                .slots(pass.checkpointSteps)
                .first(head.sequence())
                .add(steps.index());
        Shared state = pass.checkpoints.stage(slot, head.index(), block.rows(), block.keys());
        Tile reader = p.iota(steps.size()).expand(1), writer = p.iota(steps.size());

        Tile dPairs = dOut.matmul(v.transpose()), pairs = q.matmul(k.transpose());
        Shared dStateCopy =
                p.shared("d_state", type, block.rows().size(), block.keys().size());
        dStateCopy.store(dState.get());
        Tile through = dState.get().mul(state.load().padded(0)).sumOver(1).sumOver(0);
        Tile weighted = dPairs.mul(decay.between().get()).mul(pass.scale());
        Tile rounded = reader.ge(writer).select(weighted.to(type), 0);
        // A pair meets the gates after its writer's step, up to its reader's.
        Tile spans = reader.gt(writer).select(weighted.mul(pairs), 0);
        Tile spanEnds = perStep(spans), spanStarts = perStep(spans.transpose());

        // k and q are read anew, which holds no registers meanwhile.
        Tile dk = atEdge(decay, Role.WRITER, v.matmul(dStateCopy.load()));
        Tile written = perStep(dk.mul(read.apply(pass.k, block.keys())));
        Shared within = p.shared("d_pairs", type, steps.size(), steps.size());
        within.store(rounded);
        store(block, steps, pass.k, dk.mma(within.load().transpose(), q));

        Tile dq =
                atEdge(decay, Role.READER, dOut.matmul(state.load().padded(0))).mul(pass.scale());
        Tile seen = perStep(dq.mul(read.apply(pass.q, block.keys())));
        store(block, steps, pass.q, dq.mma(within.load(), k));

        for (Tensor gate : pass.keys().gates()) {
            Tile later = p.ahead(seen.add(spanEnds)
                    .sub(spanStarts)
                    .reverseSums(0)
                    .inclusive()
                    .getFirst());
            Tile earlier = written.sums(0).exclusive().getFirst();
            store(
                    block,
                    steps,
                    gate,
                    later.add(earlier).add(through.reshape(1).mul(decay.total().get())));
        }
    }

    private static Tile atEdge(UniformDecay decay, Role role, Tile tile) {
        return decay.edges().apply(role, tile.transpose()).transpose();
    }

    private static Tile perStep(Tile terms) {
        return UniformDecay.inOneWarp(terms.sumOver(1).reshape(terms.size(0)));
    }

    private void store(Sweep.Block block, Span steps, Tensor input, Tile gradient) {
        Tensor target = pass.gradientOf(input).orElseThrow();
        target.store(gradient, block.head().at(target, steps, block.keys()));
    }
}
