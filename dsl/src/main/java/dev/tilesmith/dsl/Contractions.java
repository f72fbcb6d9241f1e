package dev.tilesmith.dsl;

import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.TileType;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Traces reductions and matrix products, keeping padding out of them. */
final class Contractions {
    /** The shape of one tensor-core instruction. */
    private static final int MIN_M = 16, MIN_N = 8, MIN_K = 16;

    private Contractions() {}

    static Tile reduce(Tile tile, int chosenAxis, Primitive function, double identity) {
        if (tile.dtype() == DType.BOOL) {
            throw new TraceException("cannot reduce booleans; cast them with to(I32)");
        }
        int axis = Shapes.axis(chosenAxis, tile.type().rank());
        Tile source = mask(tile.dtype().isFloat() ? tile.to(DType.F32) : tile, axis, identity);
        return Trace.current()
                .define(source.type().with(axis, 1), new Operation.Reduce(source.value(), axis, function))
                .with(Padding.union(List.of(source)));
    }

    /** The first position along an axis that holds {@code extreme}, or a NaN. */
    static Tile positionOf(Tile extreme, Tile tile, int chosenAxis) {
        int axis = Shapes.axis(chosenAxis, tile.type().rank());
        int size = tile.size(axis);
        Tile found = tile.eq(extreme).or(tile.ne(tile));
        return found.select(Shapes.positions(tile.type(), axis), size)
                .minOver(axis)
                .min(size - 1);
    }

    static Tile any(Tile conditions) {
        if (conditions.dtype() != DType.BOOL) {
            throw new TraceException("any needs conditions, not " + conditions.type() + "; compare first");
        }
        Tile all = conditions.padded(0).view(List.of(conditions.type().size()));
        return Trace.current()
                .define(all.type().with(0, 1), new Operation.Reduce(all.value(), 0, Primitive.OR))
                .view(List.of());
    }

    static Tile mma(@Nullable Tile accumulator, Tile a, Tile b, int... warps) {
        checkOperands(a, b);
        List<Integer> batch = Shapes.common(batch(a), batch(b));
        Tile left = Shapes.broadcast(a, append(batch, a.size(-2), a.size(-1)));
        Tile right = Shapes.broadcast(b, append(batch, b.size(-2), b.size(-1)));
        int rows = batch.size();
        int columns = rows + 1;
        // Zero times a stray infinity is NaN, so each side is masked by the other's padding as well.
        left = mask(Padding.alsoOn(left, inner(right, rows, columns)), columns, 0);
        right = mask(Padding.alsoOn(right, inner(Shapes.broadcast(a, left.shape()), columns, rows)), rows, 0);

        TileType type = new TileType(DType.F32, append(batch, a.size(-2), b.size(-1)));
        Tile sum = accumulator == null ? Tile.of(type, 0) : Shapes.broadcast(accumulator.to(DType.F32), type.shape());
        List<Integer> split = Trace.current().warpSplit(type, warps);
        if (!split.isEmpty() && (a.size(-2) < MIN_M * warps[rows] || b.size(-1) < MIN_N * warps[columns])) {
            throw new TraceException("warps " + split + " leave each less than 16 x 8 of " + type + "; use fewer");
        }
        return Trace.current()
                .define(type, new Operation.Mma(left.value(), right.value(), sum.value(), split))
                .with(Padding.union(List.of(left, right, sum)));
    }

    static Tile mask(Tile tile, int axis, double identity) {
        return Padding.fill(tile, padded -> padded == axis, Literals.alternativeTo(tile, identity));
    }

    /** An operand's paddings along its inner axis, as they lie on the other operand's. */
    private static List<Padding> inner(Tile operand, int axis, int otherAxis) {
        return Padding.union(List.of(operand)).stream()
                .filter(padding -> padding.axis() == axis)
                .map(padding -> padding.movedTo(otherAxis))
                .toList();
    }

    private static void checkOperands(Tile a, Tile b) {
        String product = "cannot multiply " + a.type() + " by " + b.type();
        if (a.type().rank() < 2 || b.type().rank() < 2 || a.size(-1) != b.size(-2)) {
            throw new TraceException(product + "; the shapes must end in [M, K] and [K, N]");
        }
        if (a.dtype() != b.dtype() || !a.dtype().isFloat()) {
            throw new TraceException(product + "; cast both to one floating-point type with to(...)");
        }
        if (a.size(-2) < MIN_M || b.size(-1) < MIN_N || a.size(-1) < MIN_K) {
            throw new TraceException(product + "; pad to M >= 16, N >= 8 and K >= 16");
        }
    }

    private static List<Integer> batch(Tile tile) {
        return tile.shape().subList(0, tile.type().rank() - 2);
    }

    private static List<Integer> append(List<Integer> batch, int rows, int columns) {
        return Stream.concat(batch.stream(), Stream.of(rows, columns)).toList();
    }
}
