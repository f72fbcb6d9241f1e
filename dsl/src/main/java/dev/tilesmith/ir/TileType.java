package dev.tilesmith.ir;

import java.util.ArrayList;
import java.util.List;

/** An element type and a row-major shape of powers of two. A scalar has no axes. */
public record TileType(DType element, List<Integer> shape) {
    public TileType {
        shape = List.copyOf(shape);
    }

    public static TileType scalar(DType element) {
        return new TileType(element, List.of());
    }

    public int rank() {
        return shape.size();
    }

    /** The number of elements. */
    public int size() {
        return stride(-1);
    }

    /** The row-major distance between neighbours along an axis. */
    public int stride(int axis) {
        int stride = 1;
        for (int inner = axis + 1; inner < shape.size(); inner++) {
            stride *= shape.get(inner);
        }
        return stride;
    }

    public TileType with(DType otherElement) {
        return new TileType(otherElement, shape);
    }

    /** This type with one axis resized. */
    public TileType with(int axis, int size) {
        List<Integer> resized = new ArrayList<>(shape);
        resized.set(axis, size);
        return new TileType(element, resized);
    }

    @Override
    public String toString() {
        return shape.isEmpty() ? element.toString() : element + shape.toString();
    }
}
