package dev.tilesmith.dsl;

import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.ir.Value;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The elements along one axis of a tile that lie outside their span. Tracing follows their value through element-wise
 * maths, so a reduction pays for a mask only if that value could disturb it.
 *
 * @param value what all of them hold, if that is known
 */
record Padding(int axis, Bounds bounds, @Nullable Float value) {
    /** Element {@code i} is real if {@code from <= i < to}. */
    record Bounds(@Nullable Value from, @Nullable Value to) {}

    static List<Padding> of(int axis, Span span, @Nullable Float value) {
        Bounds bounds = span.bounds();
        return bounds.from() == null && bounds.to() == null ? List.of() : List.of(new Padding(axis, bounds, value));
    }

    static List<Padding> unknown(Span span) {
        return of(0, span, null);
    }

    static List<Padding> zeros(List<Span> spans) {
        return IntStream.range(0, spans.size())
                .boxed()
                .flatMap(axis -> of(axis, spans.get(axis), 0f).stream())
                .toList();
    }

    Padding filledWith(@Nullable Float other) {
        return new Padding(axis, bounds, other);
    }

    Padding movedTo(int otherAxis) {
        return new Padding(otherAxis, bounds, value);
    }

    /** The paddings of a function's result. All operands have the same shape. */
    static List<Padding> after(Primitive function, List<Tile> operands) {
        return union(operands).stream()
                .map(padding -> padding.filledWith(padding.evaluate(function, operands)))
                .toList();
    }

    /** Every padding of some tiles, with its value forgotten. */
    static List<Padding> union(List<Tile> tiles) {
        return tiles.stream()
                .flatMap(tile -> tile.paddings().stream())
                .map(p -> p.filledWith(null))
                .distinct()
                .toList();
    }

    /** The tile with those of some paddings that it lacks. */
    static Tile alsoOn(Tile tile, List<Padding> paddings) {
        List<Padding> own = union(List.of(tile));
        return tile.with(
                Stream.concat(tile.paddings().stream(), paddings.stream().filter(p -> !own.contains(p)))
                        .toList());
    }

    private @Nullable Float evaluate(Primitive function, List<Tile> operands) {
        if (function == Primitive.SELECT
                || function.isComparison()
                || !operands.getFirst().dtype().isFloat()) {
            return null;
        }
        Float a = valueIn(operands.getFirst());
        Float b = valueIn(operands.getLast());
        return a == null || b == null ? null : function.apply(a, b);
    }

    private @Nullable Float valueIn(Tile tile) {
        Long bits = tile.constant();
        if (bits != null) {
            return Float.intBitsToFloat(bits.intValue());
        }
        return tile.paddings().stream()
                .filter(other -> other.axis == axis && other.bounds.equals(bounds))
                .findFirst()
                .map(Padding::value)
                .orElse(null);
    }

    /** Sets the padding along the chosen axes to {@code fill} and makes it part of the tile. */
    static Tile fill(Tile tile, IntPredicate axes, Tile fill) {
        Tile filled = tile.with(List.of());
        Tile filling = fill.with(List.of());
        Float constant = fill.constant() != null && fill.dtype().isFloat()
                ? Float.intBitsToFloat(fill.constant().intValue())
                : null;
        for (Padding padding : tile.paddings()) {
            if (axes.test(padding.axis) && !padding.holds(constant)) {
                filled = padding.mask(tile.type()).select(filled, filling);
            }
        }
        return filled.with(tile.paddings().stream()
                .filter(padding -> !axes.test(padding.axis))
                .map(padding -> padding.holds(constant) ? padding : padding.filledWith(null))
                .toList());
    }

    private boolean holds(@Nullable Float wanted) {
        return value != null && wanted != null && value.floatValue() == wanted.floatValue();
    }

    /** True for the real elements, with size one on all other axes. */
    private Tile mask(TileType type) {
        Tile index = Shapes.positions(type, axis);
        Stream<Tile> tests = Stream.concat(
                Stream.ofNullable(bounds.from()).map(from -> index.ge(new Tile(from))),
                Stream.ofNullable(bounds.to()).map(to -> index.lt(new Tile(to))));
        return tests.reduce(Tile::and).orElseThrow();
    }
}
