package dev.tilesmith.codegen.layout;

import dev.tilesmith.ir.TileType;
import java.util.List;

/**
 * The layouts that {@code mma.m16n8k16} dictates. In all three, four neighbouring lanes hold a pair each along the
 * minor axis (N for the accumulator, K for both operands), and eight such groups step along the other. So an
 * accumulator is an A operand already, and a transposed B operand too.
 */
public final class Fragments {
    private Fragments() {}

    static Layout accumulator(TileType type, List<Integer> warps) {
        return Layout.of(type.size(), lanes(1, columns(type)), warps);
    }

    /** Warps split the batch, then the rows, then the columns. */
    static Layout accumulator(TileType type, int warps) {
        int wanted = Bits.log2(warps);
        return accumulator(type, Bits.padded(Bits.highest(splittable(type), wanted), wanted));
    }

    /** Whether tensor cores can work on a tile that is split over warps this way. */
    static boolean canSplit(TileType type, List<Integer> warps) {
        return (Bits.union(warps) & ~splittable(type)) == 0;
    }

    public static Layout operandA(TileType a, TileType result, Layout accumulator) {
        return Layout.of(
                        a.size(),
                        lanes(1, columns(a)),
                        accumulator.map(a.size(), i -> rowOfA(a, result, i)).warps())
                .withAdjacent(8 * columns(a), 8);
    }

    public static Layout operandB(TileType b, TileType result, Layout accumulator) {
        return Layout.of(
                        b.size(),
                        lanes(columns(b), 1),
                        accumulator.map(b.size(), i -> columnOfB(b, result, i)).warps())
                .withAdjacent(8 * columns(b));
    }

    /** The first element of the row of A that an element of the result needs. */
    public static int rowOfA(TileType a, TileType result, int index) {
        return index / columns(result) * columns(a);
    }

    /** The first element of the column of B that an element of the result needs. */
    public static int columnOfB(TileType b, TileType result, int index) {
        return index / matrixSize(result) * matrixSize(b) + index % columns(result);
    }

    /** The split of the result that lets each warp keep the rows of A that it holds. */
    static List<Integer> warpsFromA(TileType a, TileType result, Layout layout) {
        return layout.map(result.size(), i -> i / columns(a) * columns(result)).warps();
    }

    /** Likewise for the columns of B. */
    static List<Integer> warpsFromB(TileType b, TileType result, Layout layout) {
        return layout.map(result.size(), i -> i / matrixSize(b) * matrixSize(result) + i % columns(b))
                .warps();
    }

    public static int columns(TileType type) {
        return type.shape().getLast();
    }

    private static int matrixSize(TileType type) {
        return type.stride(type.rank() - 3);
    }

    /** The bits outside one instruction's 16 x 8 tile. */
    private static int splittable(TileType type) {
        return (type.size() - 1) & ~7 & ~(15 * columns(type));
    }

    private static List<Integer> lanes(int minor, int major) {
        return List.of(2 * minor, 4 * minor, major, 2 * major, 4 * major);
    }
}
