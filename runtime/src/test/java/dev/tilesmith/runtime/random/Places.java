package dev.tilesmith.runtime.random;

import dev.tilesmith.dsl.Coordinate;
import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.Interval;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Shared;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Tiling;
import dev.tilesmith.ir.DType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** Random indices, spans and views that stay within their tensors, and the loops that move them. */
final class Places {
    /** A loop under way. */
    private record Level(Tile iteration, Dim dim, Span span) {}

    private final RandomProgram program;
    private final KernelBuilder p;
    private final Dice dice;
    private final Tile block;
    private final List<Level> loops = new ArrayList<>();

    Places(RandomProgram program, KernelBuilder p, Dice dice) {
        this.program = program;
        this.p = p;
        this.dice = dice;
        block = p.grid(program.blocks);
    }

    int loopDepth() {
        return loops.size();
    }

    /** A plain or pipelined loop of up to {@link RandomProgram#MOST_ITERATIONS}, perhaps of none. */
    void loop(Runnable body) {
        Dim dim = program.inputs.getFirst().shape().get(dice.between(1, 2));
        Tiling all = interval(dim).tiles(dice.of(4, 8, 16, 16, 32));
        Tile first = dice.oneIn(4) ? index(p.constant(3)) : p.constant(0);
        int most = dice.between(1, loops.isEmpty() ? RandomProgram.MOST_ITERATIONS : 3);
        Tiling some = all.slice(first, p.constant(most));
        Tiling tiles = dice.oneIn(4) ? some.lastToFirst() : some;
        Consumer<Span> iteration = span -> {
            loops.add(new Level(span.index().sub(first), dim, span));
            body.run();
            loops.removeLast();
        };
        if (!program.relayed && dice.oneIn(3)) {
            p.loop(tiles, iteration);
        } else {
            p.stages(dice.between(program.relayed ? 3 : 1, 4));
            p.pipelined(tiles, iteration);
        }
    }

    /** A scalar from 0 up to {@code limit} that a pipeline can tell ahead. */
    Tile index(Tile limit) {
        Tile varying = loops.isEmpty() || dice.oneIn(4) ? block : dice.among(loops).iteration;
        return (dice.oneIn(3) ? p.constant(0) : varying).add(dice.below(4)).rem(limit);
    }

    /** One of a power of two of pieces, often with known low bits as in an unrolled loop. */
    private Tile piece(int count) {
        int unrolled = dice.power(count);
        return index(p.constant(count / unrolled)).mul(unrolled).add(dice.below(unrolled));
    }

    /** Loads a tile of up to three axes: directly, from a place that data decides, or staged. */
    Tile load(int[] shape) {
        Tensor tensor = dice.among(program.inputs);
        boolean staged = dice.oneIn(4);
        int[] fetched = staged && dice.oneIn(2) ? enlarged(shape) : shape;
        Coordinate[] at = window(tensor, fetched, staged);
        return staged ? view(tensor.stage(at), fetched, shape).load() : tensor.load(at);
    }

    Shared stage(Tensor tensor, int[] shape) {
        return tensor.stage(window(tensor, shape, true));
    }

    private Coordinate[] window(Tensor tensor, int[] fetched, boolean staged) {
        int skipped = dice.oneIn(4) ? dice.below(3) : 0;
        Coordinate[] at = new Coordinate[3];
        int remaining = fetched.length;
        for (int axis = 2; axis >= 0; axis--) {
            Dim dim = tensor.shape().get(axis);
            boolean isSpan = remaining > axis || (remaining > 0 && axis != skipped);
            if (isSpan) {
                at[axis] = span(dim, fetched[--remaining]);
            } else {
                at[axis] = !staged && dice.oneIn(6) ? loaded(dim.value()) : index(dim.value());
            }
        }
        return at;
    }

    /** Coordinates on the inputs' axes that gather a tile: indices for its first axes, then spans. */
    Coordinate[] indexed(int[] shape, Function<int[], Tile> indices) {
        int rank = dice.between(1, shape.length);
        int[] leading = Arrays.copyOf(shape, rank);
        int[] spanAxes = Arrays.stream(dice.oneIn(2) ? dice.order(3) : new int[] {2, 1, 0})
                .limit(shape.length - rank)
                .sorted()
                .toArray();
        Coordinate[] at = new Coordinate[3];
        for (int i = 0; i < spanAxes.length; i++) {
            at[spanAxes[i]] = span(program.tally.shape().get(spanAxes[i]), shape[rank + i]);
        }
        boolean first = true;
        for (int axis = 2; axis >= 0; axis--) {
            if (at[axis] == null) {
                Tile scalar = index(program.tally.shape().get(axis).value().add(1));
                at[axis] = first || dice.oneIn(3) ? indices.apply(leading) : scalar;
                first = false;
            }
        }
        return at;
    }

    /** A shape of which {@code shape} is a part. It may have a further axis in front. */
    int[] enlarged(int[] shape) {
        int added = shape.length < 3 && dice.oneIn(3) ? 1 : 0;
        int[] whole = new int[added + shape.length];
        whole[0] = 1;
        System.arraycopy(shape, 0, whole, added, shape.length);
        whole[dice.below(whole.length)] *= dice.power(4);
        return whole;
    }

    /** Some part of a shared tile. */
    Shared view(Shared tile, int[] whole, int[] part) {
        int dropped = whole.length - part.length;
        Shared view = tile;
        for (int axis = whole.length - 1; axis >= 0; axis--) {
            if (axis < dropped) {
                view = view.at(axis, piece(whole[axis]));
            } else if (part[axis - dropped] < whole[axis]) {
                int size = part[axis - dropped];
                view = view.part(axis, size, piece(whole[axis] / size));
            }
        }
        return view;
    }

    /** Where this block, in this iteration of at most one loop, keeps its share of an output. */
    Coordinate[] share(RandomProgram.Output output) {
        List<Coordinate> at = new ArrayList<>();
        at.add(block);
        at.add(loops.isEmpty() ? p.constant(1) : loops.getFirst().iteration);
        for (int size : output.tile()) {
            Interval all = output.tensor().shape().get(at.size()).all();
            Span span = (dice.oneIn(8) ? all.reversed() : all).tiles(size).get(p.constant(0));
            at.add(size > 2 && dice.oneIn(10) ? span.shift(dice.of(-2, -1, 1, 2)) : span);
        }
        return at.toArray(Coordinate[]::new);
    }

    Span anySpan(int size) {
        return span(program.inputs.getFirst().shape().get(dice.between(1, 2)), size);
    }

    private Span span(Dim dim, int size) {
        Tiling tiles = interval(dim).tiles(size);
        Span span = tiles.get(index(tiles.count()));
        for (Level loop : loops) {
            if (loop.dim == dim && size <= loop.span.size() && !dice.oneIn(4)) {
                span = loop.span.part(size, piece(loop.span.size() / size));
            }
        }
        return dice.oneIn(8) ? span.shift(dice.of(-8, -2, -1, 1, 4, 8)) : span;
    }

    private Interval interval(Dim dim) {
        Interval all = dice.oneIn(8) ? dim.all().reversed() : dim.all();
        return dice.oneIn(8) ? all.take(block.mul(dice.of(0, 3, 8)).add(dice.of(13, 16, 24))) : all;
    }

    private Tile loaded(Tile limit) {
        Tile zero = p.constant(0);
        Tile element = dice.among(program.inputs).load(zero, index(p.constant(16)), zero);
        return element.to(DType.I32).abs().rem(limit);
    }
}
