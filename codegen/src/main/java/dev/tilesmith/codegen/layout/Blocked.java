package dev.tilesmith.codegen.layout;

import dev.tilesmith.ir.TileType;
import java.util.List;

/** Layouts for element-wise work and memory traffic. */
public final class Blocked {
    private Blocked() {}

    /**
     * A thread holds {@code vector} neighbours of a row, and lanes cover the rest of the row, which coalesces accesses.
     * A thread's other elements lie in neighbouring rows, so that scans and sums down a column start in registers.
     * Warps split the leading axes.
     */
    static Layout of(TileType type, int vector, int warps) {
        int free = (type.size() - 1) & ~vectorBits(type, vector);
        int spare = Math.clamp(Integer.bitCount(free) - Layout.LANE_BITS, 0, Bits.log2(warps));
        return withWarps(type, vector, Bits.padded(Bits.highest(free, spare), Bits.log2(warps)));
    }

    /** The same within a given split over warps. */
    static Layout withWarps(TileType type, int vector, List<Integer> warps) {
        int free = (type.size() - 1) & ~vectorBits(type, vector) & ~Bits.union(warps);
        int inRow = Bits.lowest(free & row(type), Layout.LANE_BITS);
        int acrossRows = Bits.highest(free & ~row(type), Layout.LANE_BITS - Integer.bitCount(inRow));
        return Layout.of(type.size(), Bits.padded(inRow | acrossRows, Layout.LANE_BITS), warps);
    }

    /**
     * Vectors whose lanes cover some bits of a row, and that otherwise differ little from a layout. The more registers
     * the two have in common, the smaller the pieces that convert one to the other.
     */
    static Layout nearest(TileType type, int vector, int covered, Layout layout) {
        int free = (type.size() - 1) & ~vectorBits(type, vector) & ~Bits.union(layout.warps());
        int lanes = 0;
        for (int preferred : List.of(covered, Bits.union(layout.lanes()), free)) {
            lanes |= Bits.lowest(preferred & free & ~lanes, Layout.LANE_BITS - Integer.bitCount(lanes));
        }
        return Layout.of(type.size(), Bits.padded(lanes, Layout.LANE_BITS), layout.warps());
    }

    /** Consecutive threads take consecutive vectors: the layout for a plain copy. */
    public static Layout consecutive(int size, int vector, int warps) {
        return new Layout(size, Bits.padded((size - 1) & -vector, Layout.LANE_BITS + Bits.log2(warps)));
    }

    /** The warp bits that cut each axis into the given number of consecutive parts. */
    static List<Integer> split(TileType type, List<Integer> parts, int warps) {
        int bits = 0;
        for (int axis = 0; axis < parts.size(); axis++) {
            bits |= Bits.highest(Bits.axis(type, axis), Bits.log2(parts.get(axis)));
        }
        return Bits.padded(bits, Bits.log2(warps));
    }

    /** The bits of the last axis that is longer than one. */
    public static int row(TileType type) {
        return type.shape().reversed().stream()
                        .filter(size -> size > 1)
                        .findFirst()
                        .orElse(1)
                - 1;
    }

    private static int vectorBits(TileType type, int vector) {
        return (vector - 1) & row(type);
    }
}
