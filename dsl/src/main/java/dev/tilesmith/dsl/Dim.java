package dev.tilesmith.dsl;

import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.plan.Expr;
import dev.tilesmith.plan.Expr.Operator;

/** A dimension of a program, or a size computed from dimensions. */
public final class Dim {
    private final Expr expr;

    Dim(Expr expr) {
        this.expr = expr;
    }

    public static Dim of(long size) {
        return new Dim(new Expr.Constant(size));
    }

    public Dim plus(Dim other) {
        return join(Operator.ADD, other);
    }

    public Dim plus(long other) {
        return plus(of(other));
    }

    public Dim times(Dim other) {
        return join(Operator.MULTIPLY, other);
    }

    /** The quotient, rounded down. */
    public Dim div(Dim other) {
        return join(Operator.DIVIDE, other);
    }

    public Dim ceilDiv(Dim other) {
        return join(Operator.CEIL_DIVIDE, other);
    }

    public Dim ceilDiv(long other) {
        return ceilDiv(of(other));
    }

    public Dim min(Dim other) {
        return join(Operator.MIN, other);
    }

    public Dim max(Dim other) {
        return join(Operator.MAX, other);
    }

    /** Whether {@link #size} knows it. */
    public boolean isFixed() {
        return specialized() instanceof Expr.Constant;
    }

    /** The value of a fixed dimension. */
    public int size() {
        if (specialized() instanceof Expr.Constant(long size)) {
            return Math.toIntExact(size);
        }
        throw new TraceException(this + " is known only at run time; use value(), or declare it with fixed(...)");
    }

    /** The least power of two that holds a fixed dimension. */
    public int paddedSize() {
        return size() == 1 ? 1 : Integer.highestOneBit(size() - 1) << 1;
    }

    /** The value, as a 32-bit scalar of the kernel. */
    public Tile value() {
        return isFixed()
                ? Tile.of(size())
                : Trace.current().define(TileType.scalar(DType.I32), new Operation.Size(specialized()));
    }

    /** All of its indices. */
    public Interval all() {
        return new Interval(this, Tile.of(0), value(), false);
    }

    public Tiling tiles(int size) {
        return all().tiles(size);
    }

    /** One span over all of a fixed dimension. */
    public Span whole() {
        return whole(1);
    }

    /** The same, padded to at least {@code minimum} elements. */
    public Span whole(int minimum) {
        return tiles(Math.max(paddedSize(), minimum)).get(Tile.of(0));
    }

    Expr expr() {
        return expr;
    }

    /** The expression with the fixed dimensions filled in. */
    Expr specialized() {
        return expr.substitute(PlanBuilder.current().knownDimensions());
    }

    private Dim join(Operator operator, Dim other) {
        return new Dim(Expr.of(operator, expr, other.expr));
    }

    @Override
    public String toString() {
        return expr.toString();
    }
}
