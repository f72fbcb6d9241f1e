package dev.tilesmith.ir;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A tile's worth of a tensor: a box with one range for each of the tensor's axes.
 *
 * @param lookup if present, the box is repeated at places that index tiles give
 */
public record Window(
        TensorRef tensor, List<Range> ranges, @Nullable Lookup lookup) {
    /**
     * One box for each element of {@code valid}; those where it is false do not exist.
     *
     * @param axes the axes that the indices place; their ranges are the one element at zero
     * @param indices I32 tiles of the shape of {@code valid}, inside their axes wherever it is true
     */
    public record Lookup(List<Integer> axes, List<Value> indices, Value valid) {
        /** The indices, then {@code valid}. */
        public List<Value> operands() {
            return Stream.concat(indices.stream(), Stream.of(valid)).toList();
        }
    }

    /**
     * Element {@code i} of {@code size} lies at {@code start + step * i}, and exists if {@code from <= i < to}. An
     * absent bound always holds; one that is present may lie outside the tile.
     *
     * @param step 1 or -1
     */
    public record Range(
            Value start,
            int size,
            int step,
            @Nullable Value from,
            @Nullable Value to) {
        @Override
        public String toString() {
            return start
                    + (size == 1 ? "" : (step > 0 ? " +" : " -") + size)
                    + (from == null ? "" : " from " + from)
                    + (to == null ? "" : " to " + to);
        }
    }

    /** The axes of the lookup, if there is one, and then those of the box. */
    public TileType type() {
        List<Integer> repeats =
                lookup == null ? List.of() : lookup.valid().type().shape();
        return new TileType(
                tensor.element(),
                Stream.concat(repeats.stream(), box().shape().stream()).toList());
    }

    public TileType box() {
        return new TileType(tensor.element(), ranges.stream().map(Range::size).toList());
    }

    /** The 32-bit scalars that place the box, and then the tiles of the lookup. */
    public List<Value> operands() {
        return Stream.concat(
                        ranges.stream()
                                .flatMap(r -> Stream.of(r.start(), r.from(), r.to()))
                                .filter(Objects::nonNull),
                        Stream.ofNullable(lookup).flatMap(tiles -> tiles.operands().stream()))
                .toList();
    }

    @Override
    public String toString() {
        return tensor.name()
                + ranges
                + (lookup == null ? "" : " axes " + lookup.axes + " at " + lookup.indices + " if " + lookup.valid);
    }
}
