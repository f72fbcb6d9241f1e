package dev.tilesmith.runtime.cpu;

import dev.tilesmith.ir.TileType;
import dev.tilesmith.runtime.host.Slot;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Where the elements of a dense tile lie in another tile, worked out once, as runs. */
final class Walk {
    /** Below this, a call to copy or fill a run costs more than it saves. */
    private static final int SHORTEST_RUN = 8;

    private final int[] starts;
    private final int run;
    private final boolean repeats;

    private Walk(List<Integer> shape, IntUnaryOperator strideOfAxis) {
        int[] offsets = {0};
        for (int axis = 0; axis < shape.size(); axis++) {
            int size = shape.get(axis);
            int stride = strideOfAxis.applyAsInt(axis);
            int[] finer = new int[offsets.length * size];
            for (int i = 0; i < finer.length; i++) {
                finer[i] = offsets[i / size] + i % size * stride;
            }
            offsets = finer;
        }
        repeats = offsets.length > 1 && offsets[1] == 0;
        int length = 1;
        while (length < offsets.length && offsets[length] == (repeats ? 0 : length)) {
            length *= 2;
        }
        run = length < SHORTEST_RUN ? 1 : length;
        starts = new int[offsets.length / run];
        for (int i = 0; i < starts.length; i++) {
            starts[i] = offsets[i * run];
        }
    }

    static Walk broadcasting(TileType source, TileType result) {
        return new Walk(result.shape(), axis -> source.shape().get(axis) == 1 ? 0 : source.stride(axis));
    }

    static Walk permuting(TileType source, List<Integer> order) {
        return new Walk(order.stream().map(source.shape()::get).toList(), axis -> source.stride(order.get(axis)));
    }

    /** A box of the given sizes. */
    static Walk within(TileType whole, List<Integer> sizes) {
        return new Walk(sizes, whole::stride);
    }

    /** Where an element of the dense tile lies. */
    int offset(int index) {
        return starts[index / run] + (repeats ? 0 : index % run);
    }

    Runnable gathering(Slot source, Slot dense) {
        return () -> gather(source, 0, dense);
    }

    void gather(Slot source, int base, Slot dense) {
        if (run == 1 && dense.isFloat()) {
            float[] from = source.floats();
            float[] to = dense.floats();
            for (int i = 0; i < starts.length; i++) {
                to[i] = from[base + starts[i]];
            }
        } else if (run == 1) {
            long[] from = source.integers();
            long[] to = dense.integers();
            for (int i = 0; i < starts.length; i++) {
                to[i] = from[base + starts[i]];
            }
        } else {
            for (int i = 0; i < starts.length; i++) {
                if (repeats) {
                    dense.fill(i * run, run, source.bits(base + starts[i]));
                } else {
                    source.copyTo(base + starts[i], dense, i * run, run);
                }
            }
        }
    }

    /** The inverse of {@link #gather}, for a walk that meets no element twice. */
    void scatter(Slot dense, Slot target, int base) {
        for (int i = 0; i < starts.length; i++) {
            if (run == 1) {
                target.setBits(base + starts[i], dense.bits(i));
            } else {
                dense.copyTo(i * run, target, base + starts[i], run);
            }
        }
    }
}
