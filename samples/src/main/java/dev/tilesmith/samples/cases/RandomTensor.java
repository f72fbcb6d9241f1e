package dev.tilesmith.samples.cases;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.tilesmith.ir.DType;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceTensor;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.stream.LongStream;

/** The recipe for one input. Nothing is drawn until it is asked for, and then on all cores. */
public final class RandomTensor {
    /** Draws one row, the values along the last axis. The same row always gets the same values. */
    @FunctionalInterface
    public interface Rows {
        void fill(long row, double[] values);
    }

    private static final long PERIOD_ELEMENTS = 2_000_000;
    private static final long ELEMENTS_PER_TASK = 1 << 15;

    private final DType type;
    private final long[] shape;
    private final long width;
    private final long unit;
    private final Rows rows;

    /** A repeat keeps runs of {@code unit} elements whole. */
    RandomTensor(DType type, long[] shape, long unit, Rows rows) {
        this.type = type;
        this.shape = shape.clone();
        this.width = shape.length <= 1 ? 1 : shape[shape.length - 1];
        this.unit = unit;
        this.rows = rows;
    }

    public DType type() {
        return type;
    }

    /** The shape as stored: [B, H, T, *] in a head-first case. */
    public long[] shape() {
        return shape.clone();
    }

    public long elements() {
        return Arrays.stream(shape).reduce(1, Math::multiplyExact);
    }

    /** The recipe for a tensor whose rows have these values in their middle third, and NaN on both sides. */
    public RandomTensor tripled() {
        long[] wide = shape();
        wide[wide.length - 1] *= 3;
        return new RandomTensor(type, wide, 3 * unit, (row, values) -> {
            double[] middle = new double[values.length / 3];
            rows.fill(row, middle);
            Arrays.fill(values, Double.NaN);
            System.arraycopy(middle, 0, values, middle.length, middle.length);
        });
    }

    /** Draws every element. */
    public DeviceTensor upload(Device device) {
        return upload(device, elements());
    }

    /**
     * Draws a few million elements and repeats them on the device, which is fast at any size. The period is an odd
     * number of tokens, so that no tile size falls in step with it.
     */
    public DeviceTensor uploadRepeating(Device device) {
        boolean whole = type.isInteger() || unit == 0;
        return upload(device, whole ? elements() : (Math.max(2, PERIOD_ELEMENTS / unit) | 1) * unit);
    }

    private DeviceTensor upload(Device device, long period) {
        DeviceTensor tensor = device.allocate(type, shape), flat = tensor.reshape(elements());
        long done = Math.min(period, elements());
        try (Arena arena = Arena.ofShared()) {
            flat.slice(0, 0, done).upload(draw(done, arena));
        }
        while (done < elements()) {
            long more = Math.min(done, elements() - done);
            flat.slice(0, done, done + more).copyFrom(flat.slice(0, 0, more));
            done += more;
        }
        return tensor;
    }

    /** The first {@code count} elements, which are whole rows, in their storage type. */
    private MemorySegment draw(long count, Arena arena) {
        MemorySegment memory = arena.allocate(count * type.bytes(), Long.BYTES);
        if (count > 0) {
            long rowCount = count / width, batch = Math.ceilDiv(ELEMENTS_PER_TASK, width);
            LongStream.range(0, Math.ceilDiv(rowCount, batch))
                    .parallel()
                    .forEach(task -> fill(memory, task * batch, Math.min(rowCount, (task + 1) * batch)));
        }
        return memory;
    }

    private void fill(MemorySegment memory, long firstRow, long endRow) {
        double[] values = new double[Math.toIntExact(width)];
        for (long row = firstRow; row < endRow; row++) {
            rows.fill(row, values);
            for (int i = 0; i < values.length; i++) {
                store(memory, row * width + i, values[i]);
            }
        }
    }

    private void store(MemorySegment memory, long index, double value) {
        switch (type) {
            case BF16, F16 -> memory.setAtIndex(JAVA_SHORT, index, (short) type.encode((float) value));
            case F32 -> memory.setAtIndex(JAVA_INT, index, type.encode((float) value));
            case I32 -> memory.setAtIndex(JAVA_INT, index, (int) value);
            case I64 -> memory.setAtIndex(JAVA_LONG, index, (long) value);
            case BOOL -> throw new IllegalStateException("no tensor holds " + type);
        }
    }
}
