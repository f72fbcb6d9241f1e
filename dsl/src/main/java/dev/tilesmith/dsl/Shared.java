package dev.tilesmith.dsl;

import dev.tilesmith.ir.Buffer;
import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.ir.Window;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A tile in shared memory, or a view of part of one. Each load lands directly in the layout that its user needs, and
 * the compiler places the barriers.
 */
public final class Shared {
    /**
     * What a view keeps of one axis of the buffer: block number {@code block} of {@code size} elements.
     *
     * @param span where a staged axis came from, which tells its padding
     */
    private record Axis(
            Tile block, int size, boolean visible, @Nullable Span span) {}

    private final Buffer buffer;
    private final List<Axis> axes;
    private final boolean staged;

    private Shared(Buffer buffer, List<Axis> axes, boolean staged) {
        this.buffer = buffer;
        this.axes = axes;
        this.staged = staged;
    }

    static Shared allocate(String name, TileType type) {
        if (type.element() == DType.BOOL) {
            throw new TraceException("shared memory holds no booleans; store numbers and compare after loading");
        }
        Buffer buffer = Trace.current().declare(id -> new Buffer(id, name, type));
        Trace.current().add(new Statement.Allocate(buffer, Author.location()));
        return new Shared(
                buffer,
                type.shape().stream()
                        .map(size -> new Axis(Tile.of(0), size, true, null))
                        .toList(),
                false);
    }

    static Shared stage(Window window, List<Coordinate> at) {
        Buffer buffer = Trace.current().stage(window);
        List<Axis> axes = at.stream()
                .map(c -> c instanceof Span s
                        ? new Axis(Tile.of(0), s.size(), true, s)
                        : new Axis(Tile.of(0), 1, false, null))
                .toList();
        return new Shared(buffer, axes, true);
    }

    /** The view at one index of the first axis, which it drops. Staged padding reads as plain zeros. */
    public Shared at(Tile index) {
        return at(0, index);
    }

    /** The same for any axis. */
    public Shared at(int axis, Tile index) {
        return narrow(axis, 1, index, false);
    }

    /** The piece with the given number, when an axis is cut into pieces of {@code size}. */
    public Shared part(int axis, int size, Tile number) {
        return narrow(axis, size, number, true);
    }

    public Tile load() {
        Buffer.Part part = window();
        List<Axis> visible = visibleAxes();
        List<Padding> paddings = new ArrayList<>();
        for (int axis = 0; axis < visible.size(); axis++) {
            Span span = visible.get(axis).span();
            if (span != null) {
                paddings.addAll(Padding.of(axis, span, 0f));
            }
        }
        return Trace.current()
                .define(part.type(), new Operation.Read(part))
                .view(shape())
                .with(paddings);
    }

    /** Stores a tile, cast to the buffer's type and broadcast to the view. */
    public void store(Tile tile) {
        if (staged) {
            throw new TraceException("a staged tile is read-only; store to one made with shared(...)");
        }
        Buffer.Part part = window();
        Tile stored = Shapes.fit(tile.unpadded("shared memory").to(buffer.type().element()), shape())
                .view(part.sizes());
        Trace.current().add(new Statement.Write(part, stored.value(), Author.location()));
    }

    private Shared narrow(int axis, int size, Tile number, boolean visible) {
        int[] positions = IntStream.range(0, axes.size())
                .filter(i -> axes.get(i).visible())
                .toArray();
        int position = positions[Shapes.axis(axis, positions.length)];
        Axis old = axes.get(position);
        Shapes.checkPart(old.size(), size);
        number.scalar(DType.I32, "an index");
        Span span = visible && old.span() != null ? old.span().part(size, number) : null;
        List<Axis> narrowed = new ArrayList<>(axes);
        int pieces = old.size() / size;
        narrowed.set(position, new Axis(old.block().mul(pieces).add(number), size, visible, span));
        return new Shared(buffer, narrowed, staged);
    }

    private List<Axis> visibleAxes() {
        return axes.stream().filter(Axis::visible).toList();
    }

    private List<Integer> shape() {
        return visibleAxes().stream().map(Axis::size).toList();
    }

    private Buffer.Part window() {
        Trace.current().checkVisible(buffer);
        return new Buffer.Part(
                buffer,
                axes.stream().map(axis -> axis.block().value()).toList(),
                axes.stream().map(Axis::size).toList());
    }
}
