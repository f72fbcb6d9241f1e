package dev.tilesmith.runtime.random;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Addressing;
import dev.tilesmith.runtime.host.HostTensor;
import dev.tilesmith.runtime.host.Matrix;
import java.lang.foreign.MemorySegment;
import java.util.stream.IntStream;

/**
 * A strided view of some memory.
 *
 * @param memory one row, with small whole numbers in its elements and gaps alike
 * @param offset the elements before the view's first
 */
record Data(Matrix memory, int offset, long[] shape, long[] strides) {
    static final int BOUND = 7;

    static Data random(Dice dice, DType type, long[] shape) {
        int rank = shape.length;
        int[] order =
                dice.oneIn(8) ? dice.order(rank) : IntStream.range(0, rank).toArray();
        long[] strides = new long[rank];
        long covered = dice.oneIn(12) ? 2 : 1;
        for (int i = rank - 1; i >= 0; i--) {
            strides[order[i]] = covered;
            covered = covered * shape[order[i]] + (dice.oneIn(6) ? dice.of(1, 2, 4, 8, 8, 16) : 0);
        }
        int offset = dice.oneIn(5) ? dice.of(1, 2, 4, 8) : 0;
        Matrix memory = Matrix.dense(type, 1, (int) covered + offset);
        return new Data(memory.fill((_, _) -> dice.between(-BOUND, BOUND)), offset, shape, strides);
    }

    DType type() {
        return memory.type();
    }

    long offsetBytes() {
        return (long) offset * type().bytes();
    }

    MemorySegment bytes() {
        return memory.memory().asSlice(0, (long) memory.columns() * type().bytes());
    }

    Data copy() {
        Matrix copy = Matrix.dense(type(), 1, memory.columns());
        copy.memory().copyFrom(memory.memory());
        return new Data(copy, offset, shape, strides);
    }

    HostTensor tensor() {
        return new HostTensor(type(), memory.memory(), offsetBytes(), shape, strides);
    }

    Addressing addressing() {
        return Addressing.of(type(), tensor().memory().address(), shape, strides);
    }

    /** All of the memory. NaNs are all alike, and so are zeros unless their sign counts. */
    Number[] values(boolean signedZeros) {
        return IntStream.range(0, memory.columns())
                .mapToObj(i -> value(memory.bits(i), signedZeros))
                .toArray(Number[]::new);
    }

    private Number value(long bits, boolean signedZeros) {
        if (type().isFloat()) {
            return type().decode((int) bits) + (signedZeros ? -0f : 0f);
        }
        return bits;
    }
}
