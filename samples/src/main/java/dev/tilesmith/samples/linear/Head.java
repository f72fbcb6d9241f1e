package dev.tilesmith.samples.linear;

import dev.tilesmith.dsl.Coordinate;
import dev.tilesmith.dsl.Interval;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Sequences.Sequence;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import java.util.Arrays;

/**
 * One head of one sequence: what a block works on.
 *
 * @param time the sequence's steps, in the order of the recurrence
 */
record Head(KernelBuilder p, Sequence sequence, Tile index, Interval time) {
    /** Where a tile of a tensor of [B, T, H, width] lies, or of one of [B, T, H]. */
    Coordinate[] at(Tensor tensor, Coordinate steps, Span channels) {
        return Arrays.copyOf(
                new Coordinate[] {sequence.batch(), steps, index, channels},
                tensor.shape().size());
    }

    Tile number() {
        return sequence.number();
    }
}
