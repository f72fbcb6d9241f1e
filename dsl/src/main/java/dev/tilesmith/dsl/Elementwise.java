package dev.tilesmith.dsl;

import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.TileType;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Traces element-wise functions: promotes types, broadcasts shapes and folds constants. */
final class Elementwise {
    private static final Set<Primitive> ON_FLOATS =
            EnumSet.of(Primitive.EXP, Primitive.LOG, Primitive.SQRT, Primitive.TANH, Primitive.FAST_TANH);
    private static final Set<Primitive> ON_BOOLEANS =
            EnumSet.of(Primitive.AND, Primitive.OR, Primitive.XOR, Primitive.NOT, Primitive.EQ);
    private static final Set<Primitive> NOT_ON_FLOATS =
            EnumSet.of(Primitive.REM, Primitive.AND, Primitive.OR, Primitive.XOR, Primitive.SHL, Primitive.SHR);

    private Elementwise() {}

    static Tile apply(Primitive function, Tile... tiles) {
        DType type = operandType(function, List.of(tiles));
        List<Tile> operands =
                broadcast(Stream.of(tiles).map(tile -> tile.to(type)).toList());
        TileType result = operands.getFirst().type().with(function.isComparison() ? DType.BOOL : type);
        return fold(function, result, operands.getFirst(), operands.getLast())
                .orElseGet(() -> define(function, result, operands))
                .with(Padding.after(function, operands));
    }

    /** As in Java, the result has the shifted tile's type, and the distance wraps at its width. */
    static Tile shift(Primitive direction, Tile tile, Tile distance) {
        operandType(direction, List.of(tile, distance));
        int width = tile.dtype() == DType.I64 ? Long.SIZE : Integer.SIZE;
        return apply(direction, tile, distance.to(tile.dtype()).and(width - 1));
    }

    static Tile select(Tile condition, Tile a, Tile b) {
        if (condition.dtype() != DType.BOOL) {
            throw new TraceException("select needs a condition, not " + condition.type() + "; compare first");
        }
        DType type = a.dtype() == b.dtype() ? a.dtype() : operandType(Primitive.SELECT, List.of(a, b));
        List<Tile> operands = broadcast(List.of(condition, a.to(type), b.to(type)));
        return define(Primitive.SELECT, operands.getLast().type(), operands).with(Padding.union(operands));
    }

    static Tile cast(Tile tile, DType type) {
        DType from = tile.dtype();
        if (from == type) {
            return tile;
        }
        if (type == DType.BOOL) {
            throw new TraceException("cannot cast " + tile.type() + " to bool; compare it with something");
        }
        if (from == DType.BOOL) {
            return select(tile, Tile.of(TileType.scalar(type), 1), Tile.of(TileType.scalar(type), 0));
        }
        if ((from.bytes() == 2 || type.bytes() == 2) && from != DType.F32 && type != DType.F32) {
            return tile.to(DType.F32).to(type);
        }
        boolean floats = from.isFloat() && type.isFloat();
        Long bits = tile.constant();
        Tile result = bits != null && floats
                ? Tile.of(tile.type().with(type), Float.intBitsToFloat(bits.intValue()))
                : Trace.current().define(tile.type().with(type), new Operation.Cast(tile.value()));
        return result.with(tile.paddings().stream()
                .map(padding ->
                        padding.filledWith(floats && padding.value() != null ? type.round(padding.value()) : null))
                .toList());
    }

    private static DType operandType(Primitive function, List<Tile> tiles) {
        List<DType> types = tiles.stream().map(Tile::dtype).toList();
        if (ON_BOOLEANS.contains(function) && types.stream().allMatch(type -> type == DType.BOOL)) {
            return DType.BOOL;
        }
        boolean anyFloat = types.stream().anyMatch(DType::isFloat);
        if (function == Primitive.NOT || types.contains(DType.BOOL) || (anyFloat && NOT_ON_FLOATS.contains(function))) {
            throw new TraceException(function.name().toLowerCase(Locale.ROOT)
                    + " is not defined on "
                    + types
                    + (ON_BOOLEANS.contains(function) ? "; compare first, or" : ";")
                    + " cast with to(...)");
        }
        if (anyFloat || ON_FLOATS.contains(function)) {
            return DType.F32;
        }
        return types.contains(DType.I64) ? DType.I64 : DType.I32;
    }

    private static List<Tile> broadcast(List<Tile> tiles) {
        List<Integer> shape =
                tiles.stream().map(Tile::shape).reduce(Shapes::common).orElseThrow();
        return tiles.stream().map(tile -> Shapes.broadcast(tile, shape)).toList();
    }

    private static Tile define(Primitive function, TileType type, List<Tile> operands) {
        return Trace.current()
                .define(
                        type,
                        new Operation.Apply(
                                function, operands.stream().map(Tile::value).toList()));
    }

    /** Folds 32-bit index maths, so that spans of fixed dimensions are known to be whole. */
    private static Optional<Tile> fold(Primitive function, TileType type, Tile a, Tile b) {
        if (a.dtype() != DType.I32) {
            return Optional.empty();
        }
        Long left = a.constant();
        Long right = b.constant();
        if (is(right, 0) && (function == Primitive.DIV || function == Primitive.REM)) {
            throw new TraceException("this divides by zero");
        }
        if (left != null && right != null) {
            return Optional.of(Tile.of(type, (int) function.apply(left, right)));
        }
        return Optional.ofNullable(
                switch (function) {
                    case ADD -> is(right, 0) ? a : is(left, 0) ? b : null;
                    case SUB -> is(right, 0) ? a : null;
                    case MUL -> is(right, 1) || is(left, 0) ? a : is(left, 1) || is(right, 0) ? b : null;
                    case DIV -> is(right, 1) ? a : null;
                    case REM -> is(right, 1) ? Tile.of(type, 0) : null;
                    default -> null;
                });
    }

    private static boolean is(@Nullable Long constant, long value) {
        return constant != null && constant == value;
    }
}
