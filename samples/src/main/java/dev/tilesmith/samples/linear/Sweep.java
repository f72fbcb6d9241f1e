package dev.tilesmith.samples.linear;

import static dev.tilesmith.samples.linear.Side.MAIN;

import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Tiling;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.ir.DType;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Carries the state through a sequence, or its gradient back through it, chunk by chunk. A block has some values of one
 * head, as rows of the transposed state.
 *
 * @param reading READER for the state, WRITER for its gradient
 * @param values has the input: v as its writer, or do as its reader
 * @param first the state before the sweep; it may be absent
 * @param last the state after the sweep; it may be absent
 * @param output o or dv, if it is wanted
 * @param solved u or du, if it is wanted
 */
record Sweep(
        LinearPass pass,
        Role reading,
        Side values,
        Tensor first,
        Tensor last,
        @Nullable Tensor output,
        @Nullable Tensor solved,
        Witness witness) {

    /** What one block holds of the state. */
    record Block(Head head, Span rows, Span keys) {}

    /** Is shown the state with which the sweep enters each chunk. */
    interface Witness {
        Witness NONE = (_, _, _, _) -> {};

        void beforeChunk(Block block, Span steps, Var state, UniformDecay decay);
    }

    void launch(PlanBuilder plan, SweepShape shape, boolean split) {
        if (split) {
            new SplitSweep(plan, this, shape, 1).launch();
        } else if (pass.sequences.arePacked()) {
            // The batch that was tuned on may have had no long sequence, and the next one may.
            new SplitSweep(plan, this, shape, 2).launch();
        } else {
            plan.launch("sweep", p -> whole(p, shape));
        }
    }

    private void whole(KernelBuilder p, SweepShape shape) {
        shape.configure(p);
        Span rows = p.grid(pass.valueWidth, shape.rows());
        Block block = new Block(pass.gridOfHeads(p), rows, pass.keyWidth.whole(16));
        Var state = p.var(loadFirst(block));
        run(block, block.head.time().tiles(shape.steps()), state);
        storeLast(block, state.get());
    }

    Tile loadFirst(Block block) {
        return first.loadOrZeros(block.head.number(), block.head.index(), block.keys, block.rows)
                .padded(0)
                .transpose();
    }

    void storeLast(Block block, Tile state) {
        if (last.isPresent()) {
            last.store(state.transpose(), block.head.number(), block.head.index(), block.keys, block.rows);
        }
    }

    /** Takes the state across some chunks, and stores the results. */
    void run(Block block, Tiling chunks, Var state) {
        block.head.p().pipelined(inOrder(chunks), steps -> {
            UniformDecay decay = uniformDecay(block, steps);
            witness.beforeChunk(block, steps, state, decay);
            store(block, steps, step(block, steps, state, decay, true));
        });
    }

    /** Takes the state across them, and leaves the results to {@code use}. */
    void carry(Block block, Tiling chunks, Var state, boolean hasInput, Consumer<ChunkStep> use) {
        block.head
                .p()
                .pipelined(
                        inOrder(chunks),
                        steps -> use.accept(step(block, steps, state, uniformDecay(block, steps), hasInput)));
    }

    private Tiling inOrder(Tiling chunks) {
        return reading == Role.READER ? chunks : chunks.lastToFirst();
    }

    private UniformDecay uniformDecay(Block block, Span steps) {
        Head head = block.head;
        List<Tensor> gates = pass.keys().gates();
        return pass.decaysUniformly() && !gates.isEmpty()
                ? UniformDecay.of(
                        head.p(),
                        gates.getFirst()
                                .load(head.at(gates.getFirst(), steps, block.keys))
                                .padded(0))
                : UniformDecay.none(head.p());
    }

    private ChunkStep step(Block block, Span steps, Var state, UniformDecay uniform, boolean hasInput) {
        Head head = block.head;
        DType type = pass.operands();
        Side keys = pass.decaysUniformly() ? pass.keys().withoutGates() : pass.keys();
        Chunk keyChunk = Chunk.Staged.of(head, keys, type, steps, block.keys).whole();
        Side side = hasInput ? values : pass.values();
        Chunk valueChunk = Chunk.Staged.of(head, side, type, steps, block.rows).whole();
        Tile input = hasInput
                ? scaledIf(Role.WRITER, valueChunk.raw(reading.opposite(), MAIN))
                        .to(type)
                : null;
        ChunkStep step = ChunkStep.of(head.p(), reading, keyChunk, valueChunk, uniform, state.get(), input, type);
        state.set(step.state());
        return step;
    }

    private void store(Block block, Span steps, ChunkStep step) {
        if (output != null) {
            output.store(scaledIf(Role.READER, step.output()).transpose(), block.head.at(output, steps, block.rows));
        }
        if (solved != null) {
            solved.store(step.solved().orElseThrow().transpose(), block.head.at(solved, steps, block.rows));
        }
    }

    /** The scale goes on o forwards, and on do backwards. */
    private Tile scaledIf(Role direction, Tile tile) {
        return reading == direction ? tile.mul(pass.scale()) : tile;
    }
}
