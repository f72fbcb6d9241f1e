package dev.tilesmith.dsl;

import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.TileType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;

/** Checks shapes, and changes them while keeping track of padding. */
final class Shapes {
    /** Far more than a block's registers and shared memory hold. */
    private static final int MAX_ELEMENTS = 1 << 20;

    private Shapes() {}

    static TileType type(DType element, int... shape) {
        List<Integer> sizes = IntStream.of(shape).boxed().toList();
        sizes.forEach(Shapes::checkSize);
        checkElements(sizes);
        return new TileType(element, sizes);
    }

    static void checkSize(int size) {
        if (size < 1 || Integer.bitCount(size) != 1) {
            throw new TraceException("a tile cannot be " + size + " long; use a power of two");
        }
    }

    static void checkElements(List<Integer> shape) {
        if (shape.stream().mapToDouble(size -> size).reduce(1, (a, b) -> a * b) > MAX_ELEMENTS) {
            throw new TraceException(
                    "a tile of " + shape + " has over " + MAX_ELEMENTS + " elements; loop over smaller ones");
        }
    }

    static void checkPart(int whole, int part) {
        if (part < 1 || whole % part != 0) {
            throw new TraceException("an axis of " + whole + " has no pieces of " + part + "; use a divisor");
        }
    }

    /** 0, 1, 2, ... along one axis of a tile, with size one on all others. */
    static Tile positions(TileType type, int axis) {
        int size = type.shape().get(axis);
        return Tile.iota(size)
                .view(new TileType(type.element(), Collections.nCopies(type.rank(), 1))
                        .with(axis, size)
                        .shape());
    }

    /** Resolves an axis that may count from the end. */
    static int axis(int axis, int rank) {
        if (axis < -rank || axis >= rank) {
            throw new TraceException(
                    "a tile of " + rank + " axes has no axis " + axis + "; count from 0, or back from -1");
        }
        return axis < 0 ? axis + rank : axis;
    }

    /** The shape to which both broadcast, with their last axes lined up. */
    static List<Integer> common(List<Integer> a, List<Integer> b) {
        if (a.size() < b.size()) {
            return common(b, a);
        }
        List<Integer> shape = new ArrayList<>(a);
        for (int axis = 0; axis < b.size(); axis++) {
            int at = axis + a.size() - b.size();
            if (a.get(at) != 1 && b.get(axis) != 1 && !a.get(at).equals(b.get(axis))) {
                throw new TraceException(
                        "shapes " + a + " and " + b + " do not broadcast; line them up with expand or transpose");
            }
            shape.set(at, Math.max(a.get(at), b.get(axis)));
        }
        checkElements(shape);
        return shape;
    }

    static Tile broadcast(Tile tile, List<Integer> shape) {
        if (!common(tile.shape(), shape).equals(shape)) {
            throw new TraceException(
                    "a tile of " + tile.shape() + " does not fit " + shape + "; reduce or transpose it first");
        }
        List<Integer> ranked =
                new ArrayList<>(Collections.nCopies(shape.size() - tile.type().rank(), 1));
        int added = ranked.size();
        ranked.addAll(tile.shape());
        Tile source = tile.view(ranked);
        Tile result = ranked.equals(shape) ? source : source.derive(shape, new Operation.Broadcast(source.value()));
        // A span of one element says nothing about the copies of that element.
        return result.with(tile.paddings().stream()
                .map(padding -> padding.movedTo(padding.axis() + added))
                .filter(padding -> ranked.get(padding.axis()).equals(shape.get(padding.axis())))
                .toList());
    }

    /** Brings a tile to a shape that differs in axes of size one, or else broadcasts it. */
    static Tile fit(Tile tile, List<Integer> shape) {
        return longAxes(tile.shape()).equals(longAxes(shape)) ? reshape(tile, shape) : broadcast(tile, shape);
    }

    static Tile reshape(Tile tile, List<Integer> shape) {
        TileType type = new TileType(tile.dtype(), shape);
        if (type.size() != tile.type().size()) {
            throw new TraceException(
                    "a tile of " + tile.shape() + " cannot become " + shape + "; keep the number of elements");
        }
        List<Padding> moved = new ArrayList<>();
        for (Padding padding : tile.paddings()) {
            int size = tile.shape().get(padding.axis());
            OptionalInt axis = IntStream.range(0, shape.size())
                    .filter(i -> shape.get(i) == size
                            && type.stride(i) == tile.type().stride(padding.axis()))
                    .findFirst();
            if (axis.isPresent()) {
                moved.add(padding.movedTo(axis.getAsInt()));
            } else if (size > 1) {
                throw new TraceException(
                        "this reshape splits or joins a padded axis; give the padding a value with padded(...)");
            }
        }
        return tile.view(shape).with(moved);
    }

    static Tile transpose(Tile tile, int... axes) {
        int rank = tile.type().rank();
        List<Integer> order =
                IntStream.of(axes).map(axis -> axis(axis, rank)).boxed().toList();
        if (order.size() != rank || Set.copyOf(order).size() != rank) {
            throw new TraceException(order + " is not an order of " + rank + " axes; name each once");
        }
        return tile.derive(order.stream().map(tile.shape()::get).toList(), new Operation.Transpose(tile.value(), order))
                .with(tile.paddings().stream()
                        .map(padding -> padding.movedTo(order.indexOf(padding.axis())))
                        .toList());
    }

    private static List<Integer> longAxes(List<Integer> shape) {
        return shape.stream().filter(size -> size > 1).toList();
    }
}
