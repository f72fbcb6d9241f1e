package dev.tilesmith.samples.reference;

import dev.tilesmith.runtime.DeviceTensor;
import java.util.Arrays;

/** A row-major float64 tensor on the host. */
public final class Array {
    private final long[] shape;
    private final double[] values;

    /** Wraps {@code values} without copying them. */
    public Array(double[] values, long... shape) {
        if (values.length != count(shape)) {
            throw new IllegalArgumentException(
                    values.length + " values do not fill the shape " + Arrays.toString(shape));
        }
        this.shape = shape.clone();
        this.values = values;
    }

    /** A copy of a tensor's elements. */
    public static Array of(DeviceTensor tensor) {
        if (tensor.dtype().isInteger()) {
            return new Array(Arrays.stream(tensor.toLongs()).asDoubleStream().toArray(), tensor.shape());
        }
        float[] floats = tensor.toFloats();
        return new Array(Algebra.vector(floats.length, i -> floats[i]), tensor.shape());
    }

    public static Array zeros(long... shape) {
        return new Array(new double[count(shape)], shape);
    }

    public long[] shape() {
        return shape.clone();
    }

    /** The length of an axis. */
    public int size(int axis) {
        return (int) shape[axis];
    }

    /** The values themselves, not a copy. */
    public double[] values() {
        return values;
    }

    /** A copy of the {@code index}th run of {@code width} values. */
    double[] run(int index, int width) {
        return Arrays.copyOfRange(values, index * width, (index + 1) * width);
    }

    /** Adds to the {@code index}th run. Threads may, since grouped heads share their gradients. */
    synchronized void add(int index, double[] run) {
        for (int i = 0; i < run.length; i++) {
            values[index * run.length + i] += run[i];
        }
    }

    /** The number of elements that the axes from {@code axis} on span. */
    int span(int axis) {
        return count(Arrays.copyOfRange(shape, axis, shape.length));
    }

    static int count(long... shape) {
        return Math.toIntExact(Arrays.stream(shape).reduce(1, Math::multiplyExact));
    }
}
