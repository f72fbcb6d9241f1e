package dev.tilesmith.runtime.sim;

import dev.tilesmith.runtime.host.HostTensor;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;

/** A tensor as all blocks see it: which bytes are its elements, and who has written those. */
final class GlobalTensor {
    /** An axis, in bytes. {@code reach} is the distance that it and the finer axes cover. */
    private record Axis(long size, long stride, long reach) {}

    /** The writers of some consecutive elements. Pages exist only where the kernel writes. */
    static final class Page {
        static final int ELEMENTS = 1024;

        private final AtomicIntegerArray blocks = new AtomicIntegerArray(ELEMENTS);
        private final long[] stamps = new long[ELEMENTS];

        /** Returns the block that wrote an element first, which may be the one that asks. */
        int claim(int element, int block) {
            int earlier = blocks.compareAndExchange(element, 0, block + 1);
            return earlier == 0 ? block : earlier - 1;
        }

        /** Notes a write by the element's own block, and returns the stamp of the one before. */
        long swap(int element, long stamp) {
            long earlier = stamps[element];
            stamps[element] = stamp;
            return earlier;
        }
    }

    private final String name;
    private final HostTensor tensor;
    private final Map<Long, Page> pages = new ConcurrentHashMap<>();

    /** The axes that leave gaps or overlap, finest first. */
    private final Axis[] axes;

    /** The bytes of adjacent elements at each position of those axes. */
    private final long run;

    GlobalTensor(String name, HostTensor tensor) {
        this.name = name;
        this.tensor = tensor;
        List<Axis> outer = new ArrayList<>();
        long adjacent = elementBytes();
        long reach = adjacent;
        for (int axis : IntStream.range(0, tensor.rank())
                .boxed()
                .sorted(Comparator.comparingLong(tensor::stride))
                .toList()) {
            long stride = tensor.stride(axis) * elementBytes();
            reach += (tensor.size(axis) - 1) * stride;
            if (outer.isEmpty() && stride <= adjacent) {
                adjacent = reach;
            } else if (tensor.size(axis) > 1) {
                outer.add(new Axis(tensor.size(axis), stride, reach));
            }
        }
        boolean isEmpty = IntStream.range(0, tensor.rank()).anyMatch(axis -> tensor.size(axis) == 0);
        axes = isEmpty ? new Axis[0] : outer.toArray(Axis[]::new);
        run = isEmpty ? 0 : adjacent;
    }

    String name() {
        return name;
    }

    HostTensor host() {
        return tensor;
    }

    MemorySegment memory() {
        return tensor.memory();
    }

    int elementBytes() {
        return tensor.type().bytes();
    }

    /** Whether some of its memory, gaps included, is another tensor's too. */
    boolean overlaps(GlobalTensor other) {
        long distance = other.memory().address() - memory().address();
        return distance < reach(axes.length) && -distance < other.reach(other.axes.length);
    }

    /** Whether all of these bytes belong to elements. */
    boolean holds(long offset, int bytes) {
        long found = 0;
        while (found < bytes) {
            long more = adjacentBytes(offset + found, axes.length);
            if (more == 0) {
                return false;
            }
            found += more;
        }
        return true;
    }

    Page page(long element) {
        return pages.computeIfAbsent(element / Page.ELEMENTS, _ -> new Page());
    }

    /** How many bytes of elements follow from an offset on, among the finest {@code count} axes. */
    private long adjacentBytes(long offset, int count) {
        if (offset < 0 || offset >= reach(count)) {
            return 0;
        }
        if (count == 0) {
            return run - offset;
        }
        Axis axis = axes[count - 1];
        // Only interleaved axes have more than one index to try.
        for (long index = Math.min(offset / axis.stride, axis.size - 1);
                index >= 0 && offset - index * axis.stride < reach(count - 1);
                index--) {
            long bytes = adjacentBytes(offset - index * axis.stride, count - 1);
            if (bytes > 0) {
                return bytes;
            }
        }
        return 0;
    }

    private long reach(int count) {
        return count == 0 ? run : axes[count - 1].reach;
    }

    @Override
    public String toString() {
        return "'" + name + "', which is " + tensor;
    }
}
