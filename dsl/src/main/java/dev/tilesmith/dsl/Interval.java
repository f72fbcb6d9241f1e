package dev.tilesmith.dsl;

/** Consecutive indices of a dimension, rising or falling. */
public final class Interval {
    private final Dim dim;
    private final Tile lowest;
    private final Tile length;
    private final boolean falling;

    Interval(Dim dim, Tile lowest, Tile length, boolean falling) {
        this.dim = dim;
        this.lowest = lowest;
        this.length = length;
        this.falling = falling;
    }

    public Tile length() {
        return length;
    }

    /** The same indices from the other end, so that the elements of each tile are mirrored too. */
    public Interval reversed() {
        return new Interval(dim, lowest, length, !falling);
    }

    /** At most the first {@code count} indices. */
    public Interval take(Tile count) {
        Tile kept = length.min(count).max(0);
        return new Interval(dim, falling ? lowest.add(length.sub(kept)) : lowest, kept, falling);
    }

    /** Tiles of {@code size} indices from the start. The last may be padded. */
    public Tiling tiles(int size) {
        Shapes.checkSize(size);
        return new Tiling(this, size, Tile.of(0), length.ceilDiv(Tile.of(size)), false);
    }

    Dim dim() {
        return dim;
    }

    Tile lowest() {
        return lowest;
    }

    int step() {
        return falling ? -1 : 1;
    }

    /** The index that lies {@code offset} steps from the start. */
    Tile index(Tile offset) {
        return falling ? lowest.add(length).sub(1).sub(offset) : lowest.add(offset);
    }
}
