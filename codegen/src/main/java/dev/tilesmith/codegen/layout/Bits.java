package dev.tilesmith.codegen.layout;

import dev.tilesmith.ir.TileType;
import java.util.List;
import java.util.stream.IntStream;

/** Sets of bits of an element's index. */
public final class Bits {
    private Bits() {}

    /** The bits that count along an axis. */
    public static int axis(TileType type, int axis) {
        return (type.shape().get(axis) - 1) * type.stride(axis);
    }

    public static int union(List<Integer> bits) {
        int union = 0;
        for (int bit : bits) {
            union |= bit;
        }
        return union;
    }

    /** Each bit of a mask alone, lowest first. */
    public static List<Integer> of(int mask) {
        return IntStream.range(0, Integer.bitCount(mask))
                .mapToObj(i -> Integer.expand(1 << i, mask))
                .toList();
    }

    /** Every value that a mask's bits can take, in rising order. */
    public static List<Integer> values(int mask) {
        return IntStream.range(0, 1 << Integer.bitCount(mask))
                .mapToObj(i -> Integer.expand(i, mask))
                .toList();
    }

    /** The lowest bits of a mask, or all of them if it has fewer than {@code count}. */
    public static int lowest(int mask, int count) {
        return Integer.expand((1 << count) - 1, mask);
    }

    public static int highest(int mask, int count) {
        return mask & ~lowest(mask, Math.max(0, Integer.bitCount(mask) - count));
    }

    /** The XOR of the images of a value's set bits: a linear map over GF(2). */
    public static int apply(List<Integer> images, int value) {
        int result = 0;
        for (int i = 0; i < images.size(); i++) {
            result ^= (value >> i & 1) * images.get(i);
        }
        return result;
    }

    public static int log2(int powerOfTwo) {
        return Integer.numberOfTrailingZeros(powerOfTwo);
    }

    /** The bits of a mask, followed by zeros up to {@code count} entries. */
    static List<Integer> padded(int mask, int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> Integer.expand(1 << i, mask))
                .toList();
    }
}
