package dev.tilesmith.samples.linear;

import static dev.tilesmith.ir.DType.F32;

import dev.tilesmith.dsl.Coordinate;
import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.dsl.Slots;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Tiling;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.samples.linear.Sweep.Block;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * A sweep for few heads or uneven lengths, which cuts long sequences into segments. A segment takes a state S to
 * {@code S M + B}. First M and B are found for each segment that another follows, then they are chained, and then all
 * segments are swept at once. Nothing is approximated.
 */
final class SplitSweep {
    private static final int FEWEST_STEPS = 512;

    /** About those of a large GPU. */
    private static final int MULTIPROCESSORS = 128;

    private final PlanBuilder plan;
    private final Sweep sweep;
    private final SweepShape shape;
    private final LinearPass pass;
    private final Dim segmentSteps;

    /** One entry for each border between two segments. */
    private final Slots borders;

    private final Tensor offsets, starts;
    private final Maps maps;

    /** Copies of the first states, which the last segments may overwrite in place. */
    private final Tensor firsts;

    /**
     * One block's segment.
     *
     * @param order how many segments the sweep meets before it
     * @param count how many segments its sequence has
     * @param border the entry for the border by which the sweep leaves it
     */
    private record Segment(Block block, Tile order, Tile count, Tile border) {
        Tile opensChain() {
            return order.eq(0).and(isFollowed());
        }

        Tile isFollowed() {
            return order.add(1).lt(count);
        }
    }

    /** Cuts sequences that would give one block more than so many even {@code shares} of the work. */
    SplitSweep(PlanBuilder plan, Sweep sweep, SweepShape shape, int shares) {
        this.plan = plan;
        this.sweep = sweep;
        this.shape = shape;
        pass = sweep.pass();
        Dim blocks = pass.batch.times(pass.heads).times(pass.valueWidth.ceilDiv(shape.rows()));
        // A segment of just the sequence's length would leave a spare slot, whose idle blocks unbalance the GPU.
        Dim beyondEnd = pass.time.plus(1);
        // Cutting about doubles the work, so it cannot pay once the uncut blocks busy half of a GPU.
        Dim uncut = blocks.div(Dim.of(MULTIPROCESSORS / 2 + 1)).times(beyondEnd);
        Dim chunks = blocks.times(pass.time)
                .ceilDiv((long) MULTIPROCESSORS * shape.residentBlocks() / shares)
                .max(uncut)
                .min(beyondEnd)
                .ceilDiv(shape.steps());
        // Shorter segments would take more memory than their inputs.
        int fewest = Math.max(FEWEST_STEPS, 4 * pass.keys().channels());
        segmentSteps = chunks.times(Dim.of(shape.steps())).max(Dim.of(fewest));
        borders = pass.sequences.borders(segmentSteps);
        offsets = perBorder("offsets", pass.valueWidth);
        maps = pass.variant.isLowRank() ? new Matrices() : new Fades();
        starts = perBorder("starts", pass.valueWidth);
        firsts = perBorder("firsts", pass.valueWidth);
    }

    void launch() {
        maps.summarise();
        plan.launch("chain", this::chain);
        plan.launch("sweep", this::sweepSegments);
    }

    /** Finds B and M, and applies M. */
    private interface Maps {
        void summarise();

        /** Takes a state across a segment, to just before B is added. */
        Tile apply(Block block, Tile border, Tile state);
    }

    /** With the low-rank term, M is where a segment takes the identity, with no input. */
    private final class Matrices implements Maps {
        private final Tensor matrices = perBorder("maps", pass.keyWidth);

        @Override
        public void summarise() {
            launchOverBorders("offsets", pass.valueWidth, segment -> findOffset(segment, _ -> {}));
            launchOverBorders("maps", pass.keyWidth, segment -> {
                Block block = segment.block;
                Tile identity =
                        block.rows().positions().expand(1).eq(block.keys().positions());
                Var state = block.head().p().var(identity.to(F32).padded(0));
                sweep.carry(block, chunks(segment), state, false, _ -> {});
                matrices.store(state.get(), at(block, segment.border, block.rows()));
            });
        }

        @Override
        public Tile apply(Block block, Tile border, Tile state) {
            return state.matmul(matrices.load(at(block, border, block.keys())).padded(0));
        }
    }

    /** Without it, M only fades each element, by a factor for its key and one for its value. */
    private final class Fades implements Maps {
        private final Tensor ofKeys = plan.workspace("key_fades", F32, borders.count(), pass.heads, pass.keyWidth);
        private final Tensor ofValues =
                plan.workspace("value_fades", F32, borders.count(), pass.heads, pass.valueWidth);

        @Override
        public void summarise() {
            launchOverBorders("offsets", pass.valueWidth, segment -> {
                Block block = segment.block;
                KernelBuilder p = block.head().p();
                Var keys = p.var(
                        p.full(1, pass.decaysUniformly() ? 1 : block.keys().size()));
                Var values = p.var(p.full(1, block.rows().size(), 1));
                findOffset(segment, step -> {
                    keys.set(keys.get().mul(step.keyFade()));
                    values.set(values.get().mul(step.valueFade()));
                });
                ofValues.store(
                        values.get().transpose(), segment.border, block.head().index(), block.rows());
                p.when(
                        block.rows().index().eq(0),
                        () -> ofKeys.store(
                                keys.get(), segment.border, block.head().index(), block.keys()));
            });
        }

        @Override
        public Tile apply(Block block, Tile border, Tile state) {
            Tile keys = ofKeys.stage(border, block.head().index(), block.keys())
                    .load()
                    .padded(0);
            Tile values = ofValues.stage(border, block.head().index(), block.rows())
                    .load()
                    .padded(0);
            return state.mul(keys.mul(values.expand(1)));
        }
    }

    /** Runs {@code body} for each segment that another follows, in blocks over some rows. */
    private void launchOverBorders(String name, Dim rows, Consumer<Segment> body) {
        plan.launch(name, p -> {
            shape.configure(p);
            Segment segment = grid(p, p.grid(rows, shape.rows()), borders);
            p.when(segment.isFollowed(), () -> body.accept(segment));
        });
    }

    /** B is where a segment takes a state of zeros. */
    private void findOffset(Segment segment, Consumer<ChunkStep> eachChunk) {
        Block block = segment.block;
        KernelBuilder p = block.head().p();
        Var state = p.var(p.zeros(block.rows().size(), block.keys().size()));
        sweep.carry(block, chunks(segment), state, true, eachChunk);
        offsets.store(state.get(), at(block, segment.border, block.rows()));
    }

    /** The block of a sequence's first border walks all of them. */
    private void chain(KernelBuilder p) {
        p.warps(8);
        p.stages(4);
        Segment first = grid(p, p.grid(pass.valueWidth, 16), borders);
        p.when(first.opensChain(), () -> {
            Var state = p.var(sweep.loadFirst(first.block));
            firsts.store(state.get(), at(first.block, first.border, first.block.rows()));
            Tiling entries = borders.count().tiles(1).slice(first.border, first.count.sub(1));
            p.pipelined(entries, entry -> cross(first.block, entry.index(), state));
        });
    }

    private void cross(Block block, Tile border, Var state) {
        Coordinate[] rows = at(block, border, block.rows());
        state.set(maps.apply(block, border, state.get())
                .add(offsets.stage(rows).load().padded(0)));
        starts.store(state.get(), rows);
    }

    private void sweepSegments(KernelBuilder p) {
        shape.configure(p);
        Segment segment = grid(p, p.grid(pass.valueWidth, shape.rows()), pass.sequences.slots(segmentSteps));
        Block block = segment.block;
        p.when(segment.order.lt(segment.count), () -> {
            Var state = p.var(p.zeros(block.rows().size(), block.keys().size()));
            BiConsumer<Tensor, Tile> startFrom = (states, entry) ->
                    state.set(states.load(at(block, entry, block.rows())).padded(0));
            p.when(segment.count.eq(1), () -> state.set(sweep.loadFirst(block)));
            p.when(segment.opensChain(), () -> startFrom.accept(firsts, segment.border));
            p.when(segment.order.gt(0), () -> startFrom.accept(starts, segment.border.sub(1)));
            sweep.run(block, chunks(segment), state);
            p.when(segment.isFollowed().not(), () -> sweep.storeLast(block, state.get()));
        });
    }

    /** Adds the heads and some slots to the grid. A spare slot's order is past its count. */
    private Segment grid(KernelBuilder p, Span rows, Slots slots) {
        Tile index = p.grid(pass.heads), slot = p.grid(slots.count());
        Head head = pass.head(p, slots.owner(slot), index);
        Tile order = slot.sub(slots.first(head.sequence()));
        Tile count =
                head.time().length().sub(1).max(0).div(segmentSteps.value()).add(1);
        return new Segment(
                new Block(head, rows, pass.keyWidth.whole(16)),
                order,
                count,
                borders.first(head.sequence()).add(order));
    }

    private Tiling chunks(Segment segment) {
        Tile each = segmentSteps.value().div(shape.steps());
        Tile position = sweep.reading() == Role.READER
                ? segment.order
                : segment.count.sub(1).sub(segment.order);
        return segment.block.head().time().tiles(shape.steps()).slice(position.mul(each), each);
    }

    private Tensor perBorder(String name, Dim rows) {
        return plan.workspace(name, F32, borders.count(), pass.heads, rows, pass.keyWidth);
    }

    private static Coordinate[] at(Block block, Tile border, Span rows) {
        return new Coordinate[] {border, block.head().index(), rows, block.keys()};
    }
}
