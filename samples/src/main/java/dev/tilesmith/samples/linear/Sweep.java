package dev.tilesmith.samples.linear;

import static dev.tilesmith.samples.linear.Side.MAIN;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Tiling;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.ir.DType;
import java.util.List;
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
 * @param snapshots for the states at which every {@code snapshotSteps} are entered, if wanted
 */
record Sweep(
        LinearPass pass,
        Role reading,
        Side values,
        Tensor first,
        Tensor last,
        @Nullable Tensor output,
        @Nullable Tensor solved,
        @Nullable Tensor snapshots,
        Dim snapshotSteps) {

    /** What one block holds of the state. */
    record Block(Head head, Span rows, Span keys) {}

    void launch(PlanBuilder plan, boolean split) {
        SweepShape shape = SweepShape.choose(plan, pass.keys(), values, pass.operands());
        if (split) {
            new SplitSweep(plan, this, shape).launch();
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
            snapshot(block, steps, state);
            store(block, steps, step(block, steps, state, true));
        });
    }

    /** Only takes the state across them. */
    void carry(Block block, Tiling chunks, Var state, boolean hasInput) {
        block.head.p().pipelined(inOrder(chunks), steps -> step(block, steps, state, hasInput));
    }

    private Tiling inOrder(Tiling chunks) {
        return reading == Role.READER ? chunks : chunks.lastToFirst();
    }

    private ChunkStep step(Block block, Span steps, Var state, boolean hasInput) {
        Head head = block.head;
        DType type = pass.operands();
        Side keys = pass.keys();
        UniformDecay uniform = UniformDecay.none(head.p());
        if (values.gates().isEmpty()
                && keys.channelGates() == 0
                && !keys.gates().isEmpty()) {
            Tensor gate = keys.gates().getFirst();
            uniform = UniformDecay.of(
                    head.p(), gate.load(head.at(gate, steps, block.keys)).padded(0), type);
            keys = keys.withoutGates();
        }
        Chunk keyChunk = Chunk.Staged.of(head, keys, type, steps, block.keys).whole();
        Side side = hasInput ? values : pass.values(List.of(), List.of());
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

    private void snapshot(Block block, Span steps, Var state) {
        if (snapshots == null) {
            return;
        }
        Head head = block.head;
        int chunks = snapshotSteps.size() / steps.size();
        Tile index = steps.index(), next = index.add(1);
        Tile due = reading == Role.READER
                ? index.rem(chunks).eq(0)
                : next.rem(chunks)
                        .eq(0)
                        .or(next.eq(head.time().tiles(steps.size()).count()));
        Tile slot = pass.sequences.slots(snapshotSteps).first(head.number()).add(index.div(chunks));
        head.p().when(due, () -> snapshots.store(state.get(), slot, head.index(), block.rows, block.keys));
    }
}
