package dev.tilesmith.dsl;

import dev.tilesmith.ir.Window;

/**
 * A tile's worth of an interval. Elements outside the interval are padding: they load as zero, are never stored, and
 * never enter a reduction, scan or product.
 */
public final class Span implements Coordinate {
    private final Interval interval;
    private final Tile index;
    private final Tile offset;
    private final int size;
    private final boolean mayStartEarly;
    private final boolean mayEndLate;

    Span(Interval interval, Tile index, Tile offset, int size, boolean mayStartEarly, boolean mayEndLate) {
        this.interval = interval;
        this.index = index;
        this.offset = offset;
        this.size = size;
        this.mayStartEarly = mayStartEarly;
        this.mayEndLate = mayEndLate;
    }

    /** The number of elements, padding included. */
    public int size() {
        return size;
    }

    /** Which tile of its interval this is. */
    public Tile index() {
        return index;
    }

    /** How many elements lie before the interval's end. */
    public Tile length() {
        return interval.length().sub(offset).clamp(0, size);
    }

    /** Each element's distance from the interval's start. */
    public Tile positions() {
        return Tile.iota(size).add(offset).with(Padding.unknown(this));
    }

    /** Each element's index in the dimension, as {@link Tensor#gather} takes it. */
    public Tile indices() {
        return interval.index(positions());
    }

    /** The span {@code steps} further along the interval. */
    public Span shift(int steps) {
        return new Span(interval, index, offset.add(steps), size, mayStartEarly || steps < 0, mayEndLate || steps > 0);
    }

    /** The piece with the given number, when this span is cut into pieces of {@code pieceSize}. */
    public Span part(int pieceSize, Tile number) {
        Shapes.checkPart(size, pieceSize);
        int pieces = size / pieceSize;
        return new Span(
                interval,
                index.mul(pieces).add(number),
                offset.add(number.mul(pieceSize)),
                pieceSize,
                mayStartEarly,
                mayEndLate);
    }

    Dim dim() {
        return interval.dim();
    }

    Window.Range range() {
        Padding.Bounds bounds = bounds();
        return new Window.Range(interval.index(offset).value(), size, interval.step(), bounds.from(), bounds.to());
    }

    Padding.Bounds bounds() {
        return new Padding.Bounds(
                mayStartEarly ? offset.neg().value() : null,
                mayEndLate ? interval.length().sub(offset).value() : null);
    }
}
