package dev.tilesmith.runtime.cpu;

import dev.tilesmith.ir.Buffer;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.runtime.host.Slot;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/** A buffer of shared memory, which knows the elements that nothing has been stored to. */
final class SharedTile {
    private final String name;
    private final TileType type;
    private final Slot elements;
    private final BitSet undefined = new BitSet();

    SharedTile(Buffer buffer) {
        name = buffer.name();
        type = buffer.type();
        elements = new Slot(type.element().isFloat(), type.size());
    }

    Slot elements() {
        return elements;
    }

    Runnable allocate() {
        return () -> undefined.set(0, elements.size());
    }

    Runnable write(Buffer.Part part, List<Slot> blocks, Slot value, Site site) {
        Walk walk = Walk.within(type, part.sizes());
        return () -> {
            int base = base(part, blocks, site);
            walk.scatter(value, elements, base);
            for (int i = 0; i < value.size() && !undefined.isEmpty(); i++) {
                undefined.clear(base + walk.offset(i));
            }
        };
    }

    Runnable read(Buffer.Part part, List<Slot> blocks, Slot result, Site site) {
        Walk walk = Walk.within(type, part.sizes());
        return () -> {
            int base = base(part, blocks, site);
            for (int i = 0; i < result.size() && !undefined.isEmpty(); i++) {
                if (undefined.get(base + walk.offset(i))) {
                    throw site.fault("reads element %s of shared '%s' before anything is stored to it"
                            .formatted(coordinate(base + walk.offset(i)), name));
                }
            }
            walk.gather(elements, base, result);
        };
    }

    private int base(Buffer.Part part, List<Slot> blocks, Site site) {
        int base = 0;
        for (int axis = 0; axis < type.rank(); axis++) {
            int size = type.shape().get(axis);
            long start = blocks.get(axis).bits(0) * part.sizes().get(axis);
            if (start < 0 || start >= size) {
                throw site.fault(
                        "index %s on axis %s is outside shared '%s', which is %s".formatted(start, axis, name, type));
            }
            base = base * size + (int) start;
        }
        return base;
    }

    private List<Integer> coordinate(int offset) {
        return IntStream.range(0, type.rank())
                .mapToObj(axis -> offset / type.stride(axis) % type.shape().get(axis))
                .toList();
    }
}
