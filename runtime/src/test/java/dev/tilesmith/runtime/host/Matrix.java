package dev.tilesmith.runtime.host;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Binding;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * A two-dimensional tensor for tests.
 *
 * @param offset the elements before the first, from an address that is a multiple of 256
 */
public record Matrix(
        DType type, MemorySegment memory, int offset, int rows, int columns, int rowStride, int columnStride) {
    private static final int SPARE_ELEMENTS = 16;

    /** The value of each element. */
    public interface Content {
        double at(int row, int column);
    }

    public static Matrix dense(DType type, int rows, int columns) {
        return strided(type, 0, rows, columns, columns, 1);
    }

    /** A matrix whose bits are all set, as are those in its gaps and after its end. */
    public static Matrix strided(DType type, int offset, int rows, int columns, int rowStride, int columnStride) {
        long elements = offset + (long) rows * rowStride + (long) columns * columnStride;
        MemorySegment memory = Arena.ofAuto().allocate((elements + SPARE_ELEMENTS) * type.bytes(), 256);
        return new Matrix(type, memory.fill((byte) -1), offset, rows, columns, rowStride, columnStride);
    }

    public Matrix fill(Content content) {
        for (int row = 0; row < rows; row++) {
            for (int column = 0; column < columns; column++) {
                double value = content.at(row, column);
                long bits = type.isFloat() ? type.encode((float) value) : (long) value;
                switch (type.bytes()) {
                    case 2 -> memory.setAtIndex(JAVA_SHORT, index(row, column), (short) bits);
                    case 4 -> memory.setAtIndex(JAVA_INT, index(row, column), (int) bits);
                    default -> memory.setAtIndex(JAVA_LONG, index(row, column), bits);
                }
            }
        }
        return this;
    }

    public long index(int row, int column) {
        return offset + (long) row * rowStride + (long) column * columnStride;
    }

    /** The bits at an index of the memory. */
    public long bits(long index) {
        return switch (type.bytes()) {
            case 2 -> memory.getAtIndex(JAVA_SHORT, index);
            case 4 -> memory.getAtIndex(JAVA_INT, index);
            default -> memory.getAtIndex(JAVA_LONG, index);
        };
    }

    public float[][] floats() {
        float[][] values = new float[rows][columns];
        for (int row = 0; row < rows; row++) {
            for (int column = 0; column < columns; column++) {
                values[row][column] = type.decode((int) bits(index(row, column)));
            }
        }
        return values;
    }

    public HostTensor tensor() {
        return new HostTensor(type, memory, (long) offset * type.bytes(), shape(), strides());
    }

    public Binding.Given given() {
        return Binding.Given.of(type, shape());
    }

    public long[] shape() {
        return new long[] {rows, columns};
    }

    public long[] strides() {
        return new long[] {rowStride, columnStride};
    }
}
