package dev.tilesmith.runtime.cpu;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.Value;
import dev.tilesmith.ir.Window;
import dev.tilesmith.runtime.host.HostTensor;
import dev.tilesmith.runtime.host.Slot;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Moves the existing elements of a window between a tensor and a tile, checking every axis. */
final class TensorWindow {
    /** One range of the window, and the elements of it that exist this time. */
    private static final class Axis {
        /** One for each box, or one for them all. */
        final Slot starts;

        final Slot from;
        final Slot to;
        final int size;
        final int step;
        long start;
        int first;
        int count;

        Axis(Window.Range range, Value origin, Function<Value, Slot> slots) {
            starts = slots.apply(origin);
            size = range.size();
            step = range.step();
            from = range.from() == null ? new Slot(false, 1) : slots.apply(range.from());
            to = range.to() == null ? new Slot(false, 1).fill(size) : slots.apply(range.to());
        }

        void place(int box) {
            start = starts.bits(starts.size() == 1 ? 0 : box);
            first = Math.clamp(from.bits(0), 0, size);
            count = Math.clamp(to.bits(0), first, size) - first;
        }

        long index(int existing) {
            return start + (long) step * (first + existing);
        }
    }

    /** Moves {@code count} elements: {@code gap} bytes apart in memory, adjacent in the tile. */
    private interface Row {
        void move(long offset, long gap, int position, int count);
    }

    private final String name;
    private final HostTensor tensor;
    private final Site site;
    private final Axis[] axes;
    private final int[] tileStrides;
    private final int boxSize;

    /** Which of the boxes exist. */
    private final Slot valid;

    /** The axes longer than one element. */
    private final int[] longAxes;

    TensorWindow(Window window, HostTensor tensor, Function<Value, Slot> slots, Site site) {
        this.name = window.tensor().name();
        this.tensor = tensor;
        this.site = site;
        Window.Lookup lookup = window.lookup();
        axes = new Axis[window.ranges().size()];
        for (int axis = 0; axis < axes.length; axis++) {
            Window.Range range = window.ranges().get(axis);
            Value origin = lookup != null && lookup.axes().contains(axis)
                    ? lookup.indices().get(lookup.axes().indexOf(axis))
                    : range.start();
            axes[axis] = new Axis(range, origin, slots);
        }
        valid = lookup == null ? new Slot(false, 1).fill(1) : slots.apply(lookup.valid());
        boxSize = window.box().size();
        tileStrides = IntStream.range(0, axes.length).map(window.box()::stride).toArray();
        longAxes = IntStream.range(0, axes.length)
                .filter(axis -> axes[axis].size > 1)
                .toArray();
    }

    Runnable load(Slot tile) {
        Row row = (offset, gap, position, count) -> read(tile, offset, gap, position, count);
        return () -> {
            for (int box = 0; box < valid.size(); box++) {
                int existing = place(box);
                if (existing < boxSize) {
                    tile.fill(box * boxSize, boxSize, 0);
                }
                if (existing > 0) {
                    move(row, box, "load from");
                }
            }
        };
    }

    Runnable store(Slot tile) {
        return writing((offset, gap, position, count) -> write(tile, offset, gap, position, count));
    }

    Runnable atomic(Primitive function, Slot tile) {
        return writing((offset, gap, position, count) -> {
            for (int i = 0; i < count; i++) {
                tensor.join(function, offset + i * gap, tile.bits(position + i));
            }
        });
    }

    private Runnable writing(Row row) {
        return () -> {
            for (int box = 0; box < valid.size(); box++) {
                if (place(box) > 0) {
                    move(row, box, "store to");
                }
            }
        };
    }

    /** Returns how many of a box's elements exist. */
    private int place(int box) {
        int existing = (int) valid.bits(box);
        for (Axis axis : axes) {
            axis.place(box);
            existing *= axis.count;
        }
        return existing;
    }

    private void move(Row row, int box, String verb) {
        long offset = 0;
        int position = box * boxSize;
        for (int i = 0; i < axes.length; i++) {
            check(i, axes[i].index(0), verb);
            check(i, axes[i].index(axes[i].count - 1), verb);
            offset += axes[i].index(0) * tensor.stride(i) * tensor.type().bytes();
            position += axes[i].first * tileStrides[i];
        }
        if (longAxes.length == 0) {
            row.move(offset, 0, position, 1);
        } else {
            moveRows(row, 0, offset, position);
        }
    }

    private void moveRows(Row row, int depth, long offset, int position) {
        int axis = longAxes[depth];
        long gap = axes[axis].step * tensor.stride(axis) * tensor.type().bytes();
        if (depth == longAxes.length - 1) {
            row.move(offset, gap, position, axes[axis].count);
            return;
        }
        for (int i = 0; i < axes[axis].count; i++) {
            moveRows(row, depth + 1, offset + i * gap, position + i * tileStrides[axis]);
        }
    }

    private void check(int axis, long index, String verb) {
        if (index < 0 || index >= tensor.size(axis)) {
            long[] coordinate =
                    Arrays.stream(axes).mapToLong(each -> each.index(0)).toArray();
            coordinate[axis] = index;
            throw site.fault("%s '%s' at %s is out of bounds: axis %s has %s elements"
                    .formatted(verb, name, Arrays.toString(coordinate), axis, tensor.size(axis)));
        }
    }

    private void read(Slot tile, long offset, long gap, int position, int count) {
        MemorySegment memory = tensor.memory();
        DType type = tensor.type();
        if (type.bytes() == 2) {
            float[] floats = tile.floats();
            for (int i = 0; i < count; i++) {
                floats[position + i] = type.decode(memory.get(JAVA_SHORT_UNALIGNED, offset + i * gap));
            }
            return;
        }
        for (int i = 0; i < count; i++) {
            long at = offset + i * gap;
            tile.setBits(
                    position + i,
                    type == DType.I64 ? memory.get(JAVA_LONG_UNALIGNED, at) : memory.get(JAVA_INT_UNALIGNED, at));
        }
    }

    private void write(Slot tile, long offset, long gap, int position, int count) {
        MemorySegment memory = tensor.memory();
        DType type = tensor.type();
        for (int i = 0; i < count; i++) {
            long at = offset + i * gap;
            if (type.bytes() == 2) {
                memory.set(JAVA_SHORT_UNALIGNED, at, (short) type.encode(tile.floats()[position + i]));
            } else if (type == DType.I64) {
                memory.set(JAVA_LONG_UNALIGNED, at, tile.bits(position + i));
            } else {
                memory.set(JAVA_INT_UNALIGNED, at, (int) tile.bits(position + i));
            }
        }
    }
}
