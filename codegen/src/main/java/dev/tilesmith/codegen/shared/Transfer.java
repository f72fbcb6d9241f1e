package dev.tilesmith.codegen.shared;

import dev.tilesmith.codegen.layout.Bits;
import dev.tilesmith.codegen.layout.Layout;
import dev.tilesmith.plan.Addressing;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/**
 * How a tile in registers moves to or from a buffer: by vectors, or by 8 x 8 matrices where a 16-bit tile has a
 * tensor-core layout. All bits here are bits of an index into the buffer.
 *
 * @param moved the register bits that one instruction covers, in the order in which it packs them
 * @param addressBits for each bit of the thread's index, what it adds to the address that it supplies
 * @param unitBytes the contiguous bytes at each such address
 * @param instructions how many instructions move the whole tile
 */
public record Transfer(Form form, List<Integer> moved, List<Integer> addressBits, int unitBytes, int instructions) {
    public enum Form {
        VECTOR,
        MATRIX,
        TRANSPOSED_MATRIX
    }

    private static final int MATRIX_BITS = 2;

    /**
     * Picks the widest transfer.
     *
     * @param layout the tile's, in terms of the buffer's index
     * @param registers its register bits, likewise
     */
    public static Transfer choose(Layout layout, int registers, int elementBytes) {
        List<Integer> lanes = layout.lanes();
        // A fragment's pair lies just below its first lane bit.
        int pair = (lanes.getFirst() >> 1) & registers;
        if (elementBytes == 2 && pair != 0) {
            if (pair == 1 && lanes.get(1) == 4) {
                return matrices(Form.MATRIX, pair, lanes.subList(2, 5), layout, registers);
            }
            if (lanes.subList(2, 5).equals(List.of(1, 2, 4))) {
                return matrices(
                        Form.TRANSPOSED_MATRIX, pair, List.of(pair, lanes.get(0), lanes.get(1)), layout, registers);
            }
        }
        return vectors(layout, registers, elementBytes, Integer.MAX_VALUE);
    }

    /** By vectors of at most {@code most} elements. */
    public static Transfer vectors(Layout layout, int registers, int elementBytes, int most) {
        int vector = Math.min(Integer.lowestOneBit(~registers), Math.min(most, Addressing.MAX_BYTES / elementBytes));
        return new Transfer(
                Form.VECTOR,
                Bits.of(vector - 1),
                layout.threadBits(),
                vector * elementBytes,
                count(registers) / vector);
    }

    /** Lanes 8j to 8j + 7 supply the rows of matrix j. */
    private static Transfer matrices(Form form, int pair, List<Integer> rows, Layout layout, int registers) {
        // Failing a wish of the tile's user, the order of an A operand is the likeliest to spare moves.
        List<Integer> lowerHalf = Bits.of(2 * layout.lanes().getLast() & registers);
        List<Integer> matrices = Stream.of(layout.adjacent(), lowerHalf, Bits.of(registers))
                .flatMap(List::stream)
                .filter(bit -> bit != pair)
                .distinct()
                .limit(MATRIX_BITS)
                .toList();
        List<Integer> address = new ArrayList<>(rows);
        address.addAll(matrices);
        address.addAll(Collections.nCopies(MATRIX_BITS - matrices.size(), 0));
        address.addAll(layout.warps());
        List<Integer> moved = Stream.concat(Stream.of(pair), matrices.stream()).toList();
        return new Transfer(form, moved, address, Addressing.MAX_BYTES, count(registers) >> moved.size());
    }

    private static int count(int registers) {
        return 1 << Integer.bitCount(registers);
    }
}
