package dev.tilesmith.ir;

/** A tile that can be assigned again: the state that loops and branches carry. */
public record Variable(int id, TileType type) {
    @Override
    public String toString() {
        return "var" + id;
    }
}
