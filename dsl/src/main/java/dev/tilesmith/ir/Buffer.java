package dev.tilesmith.ir;

import java.util.List;

/** A tile in shared memory. */
public record Buffer(int id, String name, TileType type) {
    /** An aligned part of a buffer: along each axis, block number {@code blocks} of {@code sizes} elements. */
    public record Part(Buffer buffer, List<Value> blocks, List<Integer> sizes) {
        public TileType type() {
            return new TileType(buffer.type().element(), sizes);
        }

        @Override
        public String toString() {
            return buffer + ".block" + blocks + ".of" + sizes;
        }
    }

    @Override
    public String toString() {
        return name + "#" + id;
    }
}
