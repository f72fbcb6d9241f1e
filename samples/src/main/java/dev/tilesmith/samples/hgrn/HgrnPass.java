package dev.tilesmith.samples.hgrn;

import static dev.tilesmith.ir.DType.F32;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.Interval;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Monoid;
import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.dsl.Sequences;
import dev.tilesmith.dsl.Sequences.Sequence;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Tiling;
import dev.tilesmith.dsl.Var;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What both passes are: a scan over time of steps {@code h -> decay h + value}, one block for each few channels. With
 * few channels, time is cut into segments as well, and a first kernel sums each segment up as one such step.
 */
abstract class HgrnPass extends Program {
    /** Two steps in a row are one step. */
    private static final Monoid STEPS = new Monoid(
            (first, then) -> List.of(
                    first.get(0).mul(then.get(0)), first.get(1).mul(then.get(0)).add(then.get(1))),
            1,
            0);

    /** The members of a step, and the planes of the summaries. */
    private static final int DECAY = 0, VALUE = 1, INITIAL = 2;

    private static final int SPLIT_BLOCKS = 512, MAX_SEGMENTS = 64;

    /** Segments this long keep the summaries near 2% of the inputs. */
    private static final int SEGMENT_STEPS = 128;

    final Dim batch = dim("B"), time = dim("T"), width = fixed("D");
    final Sequences sequences = sequences(batch, time);

    HgrnPass(String name, String description) {
        super(name, description);
        sizeClass("sequences", sequences.count());
        sizeClass("length", sequences.meanLength());
    }

    /** The size of a tile, and how a block works through it. */
    private record Shape(int steps, int channels, int warps, int stages) {}

    /** Where a tile lies. */
    record Place(Sequence sequence, Span steps, Span channels) {
        Tile load(Tensor tensor) {
            return tensor.load(sequence.batch(), steps, channels).to(F32);
        }

        void store(Tensor tensor, Tile tile) {
            tensor.store(tile, sequence.batch(), steps, channels);
        }
    }

    /** A sequence's steps, in the order of this pass. */
    abstract Interval order(Interval steps);

    /** The state before the first step. It may be absent. */
    abstract Tensor initialState();

    /** The state after the last step. It may be absent. */
    abstract Tensor finalState();

    abstract Tile decay(Place place);

    abstract Tile value(Place place, Tile decay);

    /** Stores the results of a tile, given the state before and after each step. */
    abstract void finish(Place place, Tile before, Tile after);

    final Tensor state(String name, Tensor like) {
        return in(name, sequences.count(), width).typeOf(like, F32).optional();
    }

    @Override
    protected final void plan(PlanBuilder plan) {
        int most = Math.max(16, width.paddedSize());
        Function<IntStream, Integer> chooseChannels = sizes ->
                plan.tunable("BD", sizes.map(size -> Math.min(size, most)).toArray());
        if (plan.tunable("DECODING", 0, 1) == 1) {
            Shape shape = new Shape(1, chooseChannels.apply(IntStream.of(1024, 512, 256, 128)), 4, 1);
            plan.launch("scan", p -> scan(p, shape, Dim.of(1), null));
            return;
        }
        int channels = chooseChannels.apply(IntStream.of(32, 16, 64, 128));
        int warps = plan.tunable("num_warps", 4, 8);
        int steps = 32 * warps * plan.tunable("PER_THREAD", 32, 16) / channels;
        Shape shape = new Shape(steps, channels, warps, plan.tunable("num_stages", 3, 4));
        // Narrow tiles are the cheaper way to more blocks, so only wide ones are worth splitting.
        if (channels < Math.min(64, most) || plan.tunable("SPLIT", 0, 1) == 0) {
            plan.launch("scan", p -> scan(p, shape, Dim.of(1), null));
            return;
        }
        Dim wanted = Dim.of(SPLIT_BLOCKS).ceilDiv(sequences.count().times(width.ceilDiv(channels)));
        Dim segments = wanted.min(sequences.meanLength().ceilDiv(SEGMENT_STEPS))
                .min(Dim.of(MAX_SEGMENTS))
                .max(Dim.of(1));
        Tensor summaries = plan.workspace("summaries", F32, Dim.of(3), sequences.count(), segments, width);
        plan.launch("summarise", p -> summarise(p, shape, segments, summaries));
        plan.launch("scan", p -> scan(p, shape, segments, summaries));
    }

    private void summarise(KernelBuilder p, Shape shape, Dim segments, Tensor summaries) {
        Span channels = p.grid(width, shape.channels);
        Tile segment = p.grid(segments), n = p.grid(sequences.count());
        Var decay = p.var(p.zeros(channels).add(1)), value = p.var(p.zeros(channels));
        sweep(p, shape, sequences.get(n), segment, segments, channels, (_, step) -> {
            List<Tile> total =
                    STEPS.scan(0, step, List.of(decay.get(), value.get())).total();
            decay.set(total.get(DECAY));
            value.set(total.get(VALUE));
        });
        summaries.store(decay.get(), p.constant(DECAY), n, segment, channels);
        summaries.store(value.get(), p.constant(VALUE), n, segment, channels);
        // A copy for each segment, as the last may overwrite the initial state in place.
        summaries.store(initialState().loadOrZeros(n, channels), p.constant(INITIAL), n, segment, channels);
    }

    private void scan(KernelBuilder p, Shape shape, Dim segments, @Nullable Tensor summaries) {
        Span channels = p.grid(width, shape.channels);
        Tile segment = p.grid(segments), n = p.grid(sequences.count());
        Tile one = p.full(1), start = initialState().loadOrZeros(n, channels);
        if (summaries != null) {
            Span earlier = segments.all().take(segment).tiles(MAX_SEGMENTS).get(p.constant(0));
            List<Tile> steps = List.of(
                    summaries.load(p.constant(DECAY), n, earlier, channels),
                    summaries.load(p.constant(VALUE), n, earlier, channels));
            Tile initial = summaries.load(p.constant(INITIAL), n, segment, channels);
            start = STEPS.scan(0, steps, List.of(one, initial)).total().get(VALUE);
        }
        Var state = p.var(start);
        sweep(p, shape, sequences.get(n), segment, segments, channels, (place, step) -> {
            Monoid.Scan scan = STEPS.scan(0, step, List.of(one, state.get()));
            finish(place, scan.exclusive().get(VALUE), scan.inclusive().get(VALUE));
            state.set(scan.total().get(VALUE));
        });
        if (finalState().isPresent()) {
            p.when(segment.add(1).eq(segments.value()), () -> finalState().store(state.get(), n, channels));
        }
    }

    /** Hands the steps of one segment to {@code body}, tile by tile. */
    private void sweep(
            KernelBuilder p,
            Shape shape,
            Sequence sequence,
            Tile segment,
            Dim segments,
            Span channels,
            BiConsumer<Place, List<Tile>> body) {
        p.warps(shape.warps);
        p.stages(shape.stages);
        Tiling tiles = order(sequence.time()).tiles(shape.steps);
        Tiling own = tiles.share(segment, segments.value());
        Consumer<Span> each = steps -> {
            Place place = new Place(sequence, steps, channels);
            // With few channels each, threads get long runs of steps, which scan in registers.
            Tile decay = decay(place).arrange(2);
            body.accept(place, List.of(decay, value(place, decay)));
        };
        // A pipeline of one stage would wait for each input in turn.
        if (shape.steps == 1) {
            p.loop(own, each);
        } else {
            p.pipelined(own, each);
        }
    }
}
