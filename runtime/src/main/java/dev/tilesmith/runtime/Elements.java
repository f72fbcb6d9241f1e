package dev.tilesmith.runtime;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.InputException;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** Converts between Java arrays and the bytes of a tensor's elements. */
final class Elements {
    private Elements() {}

    static MemorySegment encode(DType dtype, float[] values) {
        if (dtype == DType.F32) {
            return MemorySegment.ofArray(values);
        }
        short[] bits = new short[values.length];
        for (int i = 0; i < bits.length; i++) {
            bits[i] = (short) dtype.encode(values[i]);
        }
        return MemorySegment.ofArray(bits);
    }

    static MemorySegment encode(DType dtype, long[] values) {
        return dtype == DType.I64 ? MemorySegment.ofArray(values) : MemorySegment.ofArray(narrow(values));
    }

    static int[] narrow(long[] values) {
        int[] narrow = new int[values.length];
        for (int i = 0; i < narrow.length; i++) {
            narrow[i] = (int) values[i];
            if (narrow[i] != values[i]) {
                throw new InputException(values[i] + " does not fit in 32 bits: use i64 and long[]");
            }
        }
        return narrow;
    }

    /** Heap memory for {@code count} elements. */
    static MemorySegment buffer(DType dtype, int count) {
        return switch (dtype.bytes()) {
            case 2 -> MemorySegment.ofArray(new short[count]);
            case 4 -> MemorySegment.ofArray(new int[count]);
            default -> MemorySegment.ofArray(new long[count]);
        };
    }

    static float[] floats(DType dtype, MemorySegment bytes) {
        if (dtype == DType.F32) {
            return bytes.toArray(JAVA_FLOAT_UNALIGNED);
        }
        float[] values = new float[(int) (bytes.byteSize() / dtype.bytes())];
        for (int i = 0; i < values.length; i++) {
            values[i] = dtype.decode(bytes.getAtIndex(JAVA_SHORT_UNALIGNED, i));
        }
        return values;
    }

    static long[] longs(DType dtype, MemorySegment bytes) {
        return dtype == DType.I64
                ? bytes.toArray(JAVA_LONG_UNALIGNED)
                : Arrays.stream(bytes.toArray(JAVA_INT_UNALIGNED))
                        .asLongStream()
                        .toArray();
    }
}
