package dev.tilesmith.runtime;

import dev.tilesmith.plan.InputException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;

/** Where a tensor's elements lie relative to its first: a size and a stride for each axis. */
final class Layout {
    /** Keeps every count of elements or bytes, and every sum of two, within a {@code long}. */
    private static final long MOST_ELEMENTS = 1L << 56;

    private final long[] shape;
    private final long[] strides;
    private final long elements;
    private final long span;
    private final int hash;

    /** Takes ownership of both arrays. */
    Layout(long[] shape, long[] strides) {
        this.shape = shape;
        this.strides = strides;
        if (shape.length != strides.length) {
            throw new InputException(this + ": give one stride for each axis");
        }
        double bound = 1;
        double reach = 0;
        long count = 1;
        long last = 0;
        for (int axis = 0; axis < shape.length; axis++) {
            if (shape[axis] < 0) {
                throw new InputException("shape " + Arrays.toString(shape) + " has a negative size");
            }
            bound *= (double) Math.max(1, shape[axis]);
            reach += (double) shape[axis] * (double) strides[axis];
            count *= shape[axis];
            last += (shape[axis] - 1) * strides[axis];
        }
        if (Math.max(bound, reach / (shape.length + 1)) > (double) MOST_ELEMENTS) {
            throw new InputException("shape " + Arrays.toString(shape) + " is too large: the limit is 2^56 elements");
        }
        if (Arrays.stream(strides).anyMatch(stride -> stride < 0)) {
            throw new InputException(this + ": strides cannot be negative");
        }
        elements = count;
        span = count == 0 ? 0 : last + 1;
        hash = 31 * Arrays.hashCode(shape) + Arrays.hashCode(strides);
    }

    /** The row-major layout without gaps. */
    static Layout dense(long... shape) {
        long[] strides = new long[shape.length];
        long stride = 1;
        for (int axis = shape.length - 1; axis >= 0; axis--) {
            strides[axis] = stride;
            stride *= Math.max(1, shape[axis]);
        }
        return new Layout(shape.clone(), strides);
    }

    int rank() {
        return shape.length;
    }

    long size(int axis) {
        return shape[axis];
    }

    long stride(int axis) {
        return strides[axis];
    }

    long[] shape() {
        return shape.clone();
    }

    long[] strides() {
        return strides.clone();
    }

    long elements() {
        return elements;
    }

    /** The elements from the first to the last, gaps included. */
    long span() {
        return span;
    }

    boolean isDense() {
        long expected = 1;
        for (int axis = rank() - 1; axis >= 0 && elements > 0; axis--) {
            if (shape[axis] > 1 && strides[axis] != expected) {
                return false;
            }
            expected *= shape[axis];
        }
        return true;
    }

    /** False only if each axis steps over all that the finer axes cover, as in any slice. */
    boolean mayOverlapItself() {
        long covered = 1;
        for (int axis : axesByStride()) {
            if (strides[axis] < covered) {
                return elements > 0;
            }
            covered += (shape[axis] - 1) * strides[axis];
        }
        return false;
    }

    /** The axes longer than 1, from the smallest stride to the largest. */
    int[] axesByStride() {
        return IntStream.range(0, rank())
                .filter(axis -> shape[axis] > 1)
                .boxed()
                .sorted(Comparator.comparingLong(axis -> strides[axis]))
                .mapToInt(axis -> axis)
                .toArray();
    }

    Layout withAxis(int axis, long size, long stride) {
        long[] newShape = shape();
        long[] newStrides = strides();
        newShape[axis] = size;
        newStrides[axis] = stride;
        return new Layout(newShape, newStrides);
    }

    Layout withSize(int axis, long size) {
        return withAxis(axis, size, strides[axis]);
    }

    /** The given axes in the given order; -1 stands for a new axis of size 1. */
    Layout rearranged(int... axes) {
        long[] newShape = new long[axes.length];
        long[] newStrides = new long[axes.length];
        long covered = 1;
        for (int i = axes.length - 1; i >= 0; i--) {
            newShape[i] = axes[i] < 0 ? 1 : shape[axes[i]];
            newStrides[i] = axes[i] < 0 ? covered : strides[axes[i]];
            covered = Math.max(1, newShape[i]) * newStrides[i];
        }
        return new Layout(newShape, newStrides);
    }

    @Override
    public boolean equals(Object other) {
        return this == other
                || (other instanceof Layout that
                        && Arrays.equals(shape, that.shape)
                        && Arrays.equals(strides, that.strides));
    }

    @Override
    public int hashCode() {
        return hash;
    }

    @Override
    public String toString() {
        return "shape " + Arrays.toString(shape) + " with strides " + Arrays.toString(strides);
    }
}
