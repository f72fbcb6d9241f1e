package dev.tilesmith.dsl;

/** A run of an interval's tiles, in the order in which a loop takes them. */
public final class Tiling {
    private final Interval interval;
    private final int size;
    private final Tile first;
    private final Tile count;
    private final boolean lastToFirst;

    Tiling(Interval interval, int size, Tile first, Tile count, boolean lastToFirst) {
        this.interval = interval;
        this.size = size;
        this.first = first;
        this.count = count;
        this.lastToFirst = lastToFirst;
    }

    public Tile count() {
        return count;
    }

    /** The tile at a position below {@link #count}. */
    public Span get(Tile position) {
        Tile index = first.add(lastToFirst ? count.sub(1).sub(position) : position);
        Long length = interval.length().constant();
        return new Span(interval, index, index.mul(size), size, false, length == null || length % size != 0);
    }

    /** The same tiles in the opposite order. Each keeps its elements and their order. */
    public Tiling lastToFirst() {
        return new Tiling(interval, size, first, count, !lastToFirst);
    }

    /** Up to {@code most} of the tiles, starting at {@code from}. Tiles count from the interval's start. */
    public Tiling slice(Tile from, Tile most) {
        return new Tiling(
                interval, size, first.add(from), count.sub(from).min(most).max(0), lastToFirst);
    }

    /** One of {@code parts} equal shares. The last ones may be short or empty. */
    public Tiling share(Tile part, Tile parts) {
        Tile each = count.ceilDiv(parts);
        return slice(part.mul(each), each);
    }
}
