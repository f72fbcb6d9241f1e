package dev.tilesmith.codegen.layout;

import dev.tilesmith.ir.Buffer;
import dev.tilesmith.ir.TileType;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A matrix that tensor cores read straight from shared memory. One of its axes runs along the buffer's rows, and the
 * other steps from each row to the next.
 *
 * @param rowStep how far apart the matrix's rows are in the buffer, in elements
 * @param columnStep the same for its columns
 */
public record SharedOperand(Buffer.Part part, int rowStep, int columnStep) {
    /** The matrix whose element {@code i} is the part's {@code inPart(i)}, if it lies that way. */
    static Optional<SharedOperand> of(Buffer.Part part, TileType matrix, IntUnaryOperator inPart) {
        TileType whole = part.buffer().type();
        int partBits = IntStream.range(0, whole.rank())
                .map(axis -> (part.sizes().get(axis) - 1) * whole.stride(axis))
                .sum();
        int width = Blocked.row(whole) + 1;
        int columns = Fragments.columns(matrix);
        return Stream.of(new SharedOperand(part, width, 1), new SharedOperand(part, 1, width))
                .filter(operand -> Bits.of(matrix.size() - 1).stream()
                        .allMatch(bit -> operand.index(bit / columns, bit % columns)
                                == Integer.expand(inPart.applyAsInt(bit), partBits)))
                .findFirst();
    }

    /** How far an element lies from the part's first, in the buffer's elements. */
    public int index(int row, int column) {
        return row * rowStep + column * columnStep;
    }

    /** The length of the buffer's rows. */
    public int width() {
        return Math.max(rowStep, columnStep);
    }
}
