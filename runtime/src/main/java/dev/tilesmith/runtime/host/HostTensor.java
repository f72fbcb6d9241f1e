package dev.tilesmith.runtime.host;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Primitive;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** A tensor in native memory that any thread may use. */
public final class HostTensor {
    private final DType type;
    private final MemorySegment memory;
    private final long[] shape;
    private final long[] strides;

    /**
     * Views memory as a tensor.
     *
     * @param offset the bytes before the first element
     * @param strides in elements, none negative
     */
    public HostTensor(DType type, MemorySegment memory, long offset, long[] shape, long[] strides) {
        this.type = type;
        this.memory = memory.asSlice(offset);
        this.shape = shape.clone();
        this.strides = strides.clone();
    }

    public DType type() {
        return type;
    }

    /** The memory from the first element on. */
    public MemorySegment memory() {
        return memory;
    }

    /** Joins the bits of a value into the 32-bit or 64-bit element at a byte offset. */
    public void join(Primitive function, long offset, long bits) {
        if (type == DType.I64) {
            memory.set(JAVA_LONG_UNALIGNED, offset, function.apply(memory.get(JAVA_LONG_UNALIGNED, offset), bits));
            return;
        }
        int old = memory.get(JAVA_INT_UNALIGNED, offset);
        int joined = type.isFloat()
                ? type.encode(function.apply(type.decode(old), type.decode((int) bits)))
                : (int) function.apply(old, bits);
        memory.set(JAVA_INT_UNALIGNED, offset, joined);
    }

    public int rank() {
        return shape.length;
    }

    public long size(int axis) {
        return shape[axis];
    }

    public long stride(int axis) {
        return strides[axis];
    }

    @Override
    public String toString() {
        return type + Arrays.toString(shape) + " with strides " + Arrays.toString(strides);
    }
}
