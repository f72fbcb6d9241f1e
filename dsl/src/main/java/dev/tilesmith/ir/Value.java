package dev.tilesmith.ir;

/** A tile that is defined once. Ids count from zero within a kernel. */
public record Value(int id, TileType type) {
    @Override
    public String toString() {
        return "%" + id;
    }
}
