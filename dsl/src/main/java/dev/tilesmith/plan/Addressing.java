package dev.tilesmith.plan;

import dev.tilesmith.ir.DType;

/**
 * How wide a tensor's accesses may be. Kernels are compiled for it.
 *
 * @param vector a power of two: each row is made of whole, aligned runs of this many adjacent elements. At 1 nothing is
 *     assumed, not even that the last stride is 1.
 */
public record Addressing(int vector) {
    /** The widest access of a thread. */
    public static final int MAX_BYTES = 16;

    /** Classifies a view. Strides count elements, and the address bytes. */
    public static Addressing of(DType type, long address, long[] shape, long[] strides) {
        int last = shape.length - 1;
        // Offsets are read one by one, and their number must not choose a kernel.
        if (last < 0 || strides[last] != 1 || !type.isFloat()) {
            return new Addressing(1);
        }
        long multiples = (MAX_BYTES / type.bytes()) | (address / type.bytes()) | shape[last];
        for (int axis = 0; axis < last; axis++) {
            multiples |= shape[axis] > 1 ? strides[axis] : 0;
        }
        return new Addressing((int) Long.lowestOneBit(multiples));
    }

    /** Classifies a freshly allocated row-major tensor. */
    public static Addressing dense(DType type, long[] shape) {
        return shape.length == 0
                ? new Addressing(1)
                : of(type, 0, new long[] {shape[shape.length - 1]}, new long[] {1});
    }
}
