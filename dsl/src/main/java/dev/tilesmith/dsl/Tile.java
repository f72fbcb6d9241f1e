package dev.tilesmith.dsl;

import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.ir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An immutable array that a block holds in its registers, or a scalar if it has no axes.
 *
 * <p>Operands broadcast with their last axes lined up. Floating-point maths is done in F32, whatever the operands'
 * types. A negative axis counts from the end.
 */
public final class Tile implements Coordinate {
    private final Value value;
    private final List<Padding> paddings;

    Tile(Value value) {
        this(value, List.of());
    }

    private Tile(Value value, List<Padding> paddings) {
        this.value = value;
        this.paddings = paddings;
    }

    public DType dtype() {
        return type().element();
    }

    public List<Integer> shape() {
        return type().shape();
    }

    public int size(int axis) {
        return shape().get(Shapes.axis(axis, type().rank()));
    }

    public Tile add(Tile other) {
        return Elementwise.apply(Primitive.ADD, this, other);
    }

    public Tile add(double other) {
        return add(literal(other));
    }

    public Tile sub(Tile other) {
        return Elementwise.apply(Primitive.SUB, this, other);
    }

    public Tile sub(double other) {
        return sub(literal(other));
    }

    public Tile mul(Tile other) {
        return Elementwise.apply(Primitive.MUL, this, other);
    }

    public Tile mul(double other) {
        return mul(literal(other));
    }

    /** Integers round toward zero. */
    public Tile div(Tile other) {
        return Elementwise.apply(Primitive.DIV, this, other);
    }

    public Tile div(double other) {
        return div(literal(other));
    }

    /** The remainder of an integer division. */
    public Tile rem(Tile other) {
        return Elementwise.apply(Primitive.REM, this, other);
    }

    public Tile rem(double other) {
        return rem(literal(other));
    }

    public Tile min(Tile other) {
        return Elementwise.apply(Primitive.MIN, this, other);
    }

    public Tile min(double other) {
        return min(literal(other));
    }

    public Tile max(Tile other) {
        return Elementwise.apply(Primitive.MAX, this, other);
    }

    public Tile max(double other) {
        return max(literal(other));
    }

    public Tile clamp(double low, double high) {
        return max(low).min(high);
    }

    public Tile neg() {
        return Elementwise.apply(Primitive.NEG, this);
    }

    public Tile abs() {
        return Elementwise.apply(Primitive.ABS, this);
    }

    public Tile exp() {
        return Elementwise.apply(Primitive.EXP, this);
    }

    public Tile log() {
        return Elementwise.apply(Primitive.LOG, this);
    }

    public Tile sqrt() {
        return Elementwise.apply(Primitive.SQRT, this);
    }

    /** One over the square root. */
    public Tile rsqrt() {
        return sqrt().reciprocal();
    }

    public Tile reciprocal() {
        return of(TileType.scalar(DType.F32), 1).div(this);
    }

    public Tile tanh() {
        return Elementwise.apply(Primitive.TANH, this);
    }

    /** One instruction, with a relative error of 2^-11: enough for 16-bit results. */
    public Tile fastTanh() {
        return Elementwise.apply(Primitive.FAST_TANH, this);
    }

    public Tile lt(Tile other) {
        return Elementwise.apply(Primitive.LT, this, other);
    }

    public Tile lt(double other) {
        return lt(literal(other));
    }

    public Tile le(Tile other) {
        return Elementwise.apply(Primitive.LE, this, other);
    }

    public Tile le(double other) {
        return le(literal(other));
    }

    public Tile gt(Tile other) {
        return Elementwise.apply(Primitive.LT, other, this);
    }

    public Tile gt(double other) {
        return gt(literal(other));
    }

    public Tile ge(Tile other) {
        return Elementwise.apply(Primitive.LE, other, this);
    }

    public Tile ge(double other) {
        return ge(literal(other));
    }

    public Tile eq(Tile other) {
        return Elementwise.apply(Primitive.EQ, this, other);
    }

    public Tile eq(double other) {
        return eq(literal(other));
    }

    public Tile ne(Tile other) {
        return eq(other).not();
    }

    public Tile ne(double other) {
        return eq(other).not();
    }

    /** Of two conditions, or of the bits of two integers. So are {@link #or} and {@link #xor}. */
    public Tile and(Tile other) {
        return Elementwise.apply(Primitive.AND, this, other);
    }

    public Tile and(long bits) {
        return and(bits == (int) bits ? of((int) bits) : of(bits));
    }

    public Tile or(Tile other) {
        return Elementwise.apply(Primitive.OR, this, other);
    }

    public Tile xor(Tile other) {
        return Elementwise.apply(Primitive.XOR, this, other);
    }

    public Tile not() {
        return Elementwise.apply(Primitive.NOT, this);
    }

    /** Java's {@code <<}. */
    public Tile shiftLeft(Tile distance) {
        return Elementwise.shift(Primitive.SHL, this, distance);
    }

    public Tile shiftLeft(int distance) {
        return shiftLeft(of(distance));
    }

    /** Java's {@code >>}. */
    public Tile shiftRight(Tile distance) {
        return Elementwise.shift(Primitive.SHR, this, distance);
    }

    public Tile shiftRight(int distance) {
        return shiftRight(of(distance));
    }

    /** Takes from {@code then} where this condition holds. A NaN on the other side does no harm. */
    public Tile select(Tile then, Tile otherwise) {
        return Elementwise.select(this, then, otherwise);
    }

    public Tile select(Tile then, double otherwise) {
        return select(then, Literals.alternativeTo(then, otherwise));
    }

    public Tile to(DType type) {
        return Elementwise.cast(this, type);
    }

    /** The same elements in the same row-major order. This and its relatives below move no data. */
    public Tile reshape(int... shape) {
        return Shapes.reshape(this, Shapes.type(dtype(), shape).shape());
    }

    /** Inserts an axis of size one. */
    public Tile expand(int axis) {
        List<Integer> expanded = new ArrayList<>(shape());
        expanded.add(Shapes.axis(axis, type().rank() + 1), 1);
        return Shapes.reshape(this, expanded);
    }

    public Tile broadcast(int... shape) {
        return Shapes.broadcast(this, Shapes.type(dtype(), shape).shape());
    }

    /** Swaps the last two axes. */
    public Tile transpose() {
        int first = Shapes.axis(-2, type().rank());
        return permute(IntStream.concat(IntStream.range(0, first), IntStream.of(first + 1, first))
                .toArray());
    }

    /** Axis {@code i} of the result is axis {@code order[i]} of this tile. */
    public Tile permute(int... order) {
        return Shapes.transpose(this, order);
    }

    /** Gives the padding a value. From then on it counts like any other element. */
    public Tile padded(Tile fill) {
        return Padding.fill(this, _ -> true, fill);
    }

    public Tile padded(double fill) {
        return padded(Literals.alternativeTo(this, fill));
    }

    /** The sum along an axis, which stays with size one. */
    public Tile sumOver(int axis) {
        return Contractions.reduce(this, axis, Primitive.ADD, 0);
    }

    public Tile maxOver(int axis) {
        return Contractions.reduce(this, axis, Primitive.MAX, Double.NEGATIVE_INFINITY);
    }

    public Tile minOver(int axis) {
        return Contractions.reduce(this, axis, Primitive.MIN, Double.POSITIVE_INFINITY);
    }

    /** The I32 position within the tile of the first largest element. A NaN counts as largest. */
    public Tile argMaxOver(int axis) {
        return Contractions.positionOf(maxOver(axis), this, axis);
    }

    public Tile argMinOver(int axis) {
        return Contractions.positionOf(minOver(axis), this, axis);
    }

    /** Whether any of these conditions holds, as a scalar to branch on. It costs one barrier. */
    public Tile any() {
        return Contractions.any(this);
    }

    public Tile all() {
        return not().any().not();
    }

    /** Running sums along an axis. See {@link Monoid} for other scans. */
    public Monoid.Scan sums(int axis) {
        return Monoid.SUM.scan(axis, List.of(this));
    }

    /** Running sums from the highest index to the lowest. */
    public Monoid.Scan reverseSums(int axis) {
        return Monoid.SUM.reverseScan(axis, List.of(this));
    }

    /**
     * The matrix product on tensor cores, in F32, over the last two axes. F32 operands keep their full accuracy, at six
     * times the cost.
     *
     * @param warps how many warps share each axis of the result. Without it, a product follows its operands, or else
     *     splits the leading axes first, so that chains of products stay in a warp.
     */
    public Tile matmul(Tile other, int... warps) {
        return Contractions.mma(null, this, other, warps);
    }

    /** This tile plus {@code a.matmul(b, warps)}. */
    public Tile mma(Tile a, Tile b, int... warps) {
        return Contractions.mma(this, a, b, warps);
    }

    /**
     * Says how threads hold this tile and what is computed from it. Results stay the same.
     *
     * @param vector how many neighbours on the last axis a thread holds; lanes take the rest of that axis, and a
     *     thread's other elements are neighbours on the axes before it
     * @param warps how many warps share each axis; without it, the leading axes are split
     */
    public Tile arrange(int vector, int... warps) {
        Shapes.checkSize(vector);
        return derive(
                        shape(),
                        new Operation.Arrange(value, vector, Trace.current().warpSplit(type(), warps)))
                .with(paddings);
    }

    static Tile of(int value) {
        return of(TileType.scalar(DType.I32), value);
    }

    static Tile of(long value) {
        return Trace.current().define(TileType.scalar(DType.I64), new Operation.Constant(value));
    }

    static Tile of(TileType type, double value) {
        long bits = switch (type.element()) {
            case BF16, F16, F32 -> Float.floatToIntBits(type.element().round((float) value));
            case I32, BOOL -> (int) value;
            case I64 -> (long) value;
        };
        return Trace.current().define(type, new Operation.Constant(bits));
    }

    static Tile iota(int size) {
        return Trace.current().define(Shapes.type(DType.I32, size), new Operation.Iota());
    }

    Value value() {
        return value;
    }

    TileType type() {
        return value.type();
    }

    List<Padding> paddings() {
        return paddings;
    }

    Tile with(List<Padding> otherPaddings) {
        return new Tile(value, otherPaddings);
    }

    @Nullable
    Long constant() {
        return Trace.current().constant(value);
    }

    Tile ceilDiv(Tile divisor) {
        return add(divisor.sub(1)).div(divisor);
    }

    /** A reshape that forgets the padding. */
    Tile view(List<Integer> shape) {
        return shape.equals(shape()) ? new Tile(value) : derive(shape, new Operation.Reshape(value));
    }

    /** The result of an operation that only moves or repeats this tile's elements. */
    Tile derive(List<Integer> shape, Operation operation) {
        Long bits = operation instanceof Operation.Arrange ? null : constant();
        return Trace.current()
                .define(new TileType(dtype(), shape), bits == null ? operation : new Operation.Constant(bits));
    }

    Tile unpadded(String place) {
        if (!paddings.isEmpty()) {
            throw new TraceException(
                    place + " cannot tell padding from data; give the padding a value with padded(...)");
        }
        return this;
    }

    /** This tile as a scalar of the given type, for a place that takes nothing else. */
    Value scalar(DType expected, String place) {
        if (type().size() != 1 || dtype() != expected) {
            throw new TraceException(
                    place + " must be one " + expected + ", not " + type() + "; reduce or cast it first");
        }
        return view(List.of()).value;
    }

    private Tile literal(double number) {
        return Literals.operandWith(this, number);
    }

    @Override
    public String toString() {
        return value + ": " + type();
    }
}
