package dev.tilesmith.codegen.layout;

import dev.tilesmith.ir.TileType;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * How the threads of a block hold a tile.
 *
 * <p>Shapes are powers of two, so an element's row-major index is a string of bits. A layout ties each bit of the
 * thread's index to one of those bits, or to none if the threads that differ in it hold copies. The bits left over
 * count a thread's registers. For a 16 x 8 tensor-core accumulator:
 *
 * <pre>
 * bit of the index   64   32   16    8    4    2    1
 * meaning            m3   m2   m1   m0   n2   n1   n0
 * held by           reg  lane lane lane lane lane  reg      threadBits = [2, 4, 8, 16, 32]
 * </pre>
 *
 * <p>Reshaping changes nothing, while transposing, broadcasting and reducing {@link #map} the bits.
 *
 * @param size the number of elements
 * @param threadBits five for the lane, then one for each bit of the warp's number
 * @param adjacent register bits along which the tile's user needs consecutive hardware registers, fastest first.
 *     Loading in that order spares a move for each.
 */
public record Layout(int size, List<Integer> threadBits, List<Integer> adjacent) {
    public static final int LANE_BITS = 5;

    public Layout {
        threadBits = List.copyOf(threadBits);
    }

    public Layout(int size, List<Integer> threadBits) {
        this(size, threadBits, List.of());
    }

    public static Layout of(int size, List<Integer> lanes, List<Integer> warps) {
        return new Layout(size, Stream.concat(lanes.stream(), warps.stream()).toList());
    }

    Layout withAdjacent(Integer... bits) {
        return new Layout(size, threadBits, List.of(bits));
    }

    /** Whether each thread holds the same elements in both. */
    public boolean matches(Layout other) {
        return threadBits.equals(other.threadBits);
    }

    public List<Integer> lanes() {
        return threadBits.subList(0, LANE_BITS);
    }

    public List<Integer> warps() {
        return threadBits.subList(LANE_BITS, threadBits.size());
    }

    /** The bits of an element's index that count registers. */
    public int registerMask() {
        return (size - 1) & ~Bits.union(threadBits);
    }

    public int registerCount() {
        return 1 << Integer.bitCount(registerMask());
    }

    /** The bits of the thread's index that tell copies apart. */
    public int copyMask() {
        return IntStream.range(0, threadBits.size())
                .filter(i -> threadBits.get(i) == 0)
                .map(i -> 1 << i)
                .sum();
    }

    /** How many neighbouring elements a thread holds. */
    public int vector() {
        return Integer.lowestOneBit(~registerMask());
    }

    /** The register bit along which 16-bit elements best share a word, or zero if there is none. */
    public int pair() {
        int ofFragment = (threadBits.getFirst() >> 1) & registerMask();
        return ofFragment != 0 && vector() <= 2 ? ofFragment : Integer.lowestOneBit(registerMask());
    }

    /** The layout of a tile whose indices follow from this one's by moving or dropping bits. */
    public Layout map(int newSize, IntUnaryOperator index) {
        return new Layout(
                newSize,
                threadBits.stream().map(index::applyAsInt).toList(),
                adjacent.stream().map(index::applyAsInt).filter(bit -> bit != 0).toList());
    }

    /** The layout that is left when some bits of the index are cut out. */
    public Layout without(int dropped) {
        return map(size >> Integer.bitCount(dropped), index -> Integer.compress(index, ~dropped));
    }

    /** The layout in which every thread holds all values of some bits in its own registers. */
    public Layout gathering(int bits) {
        return map(size, index -> index & ~bits);
    }

    /** In terms of a tile's axes, as in {@code lanes[1:2 1:4 0:1 0:2 0:4] warps[0:16 -] registers=4}. */
    public String describe(TileType type) {
        Function<List<Integer>, String> steps = bits -> bits.stream()
                .map(bit -> IntStream.range(0, type.rank())
                        .filter(axis -> (Bits.axis(type, axis) & bit) != 0)
                        .mapToObj(axis -> axis + ":" + bit / type.stride(axis))
                        .findFirst()
                        .orElse("-"))
                .collect(Collectors.joining(" ", "[", "]"));
        return "lanes" + steps.apply(lanes()) + " warps" + steps.apply(warps()) + " registers=" + registerCount();
    }
}
