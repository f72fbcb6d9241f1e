package dev.tilesmith.dsl;

import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TensorRef;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.ir.Value;
import dev.tilesmith.ir.Window;
import dev.tilesmith.plan.Binding;
import dev.tilesmith.plan.Expr;
import dev.tilesmith.plan.TensorSpec;
import dev.tilesmith.plan.TensorSpec.Role;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A tensor in global memory, with any strides. An access takes one coordinate for each axis; its tile has one axis for
 * each coordinate that is a {@link Span}.
 */
public final class Tensor {
    private final String name;
    private final Role role;
    private final List<Dim> shape;
    private List<DType> types;
    private @Nullable String typeOf;
    private boolean optional;
    private @Nullable String presentWith;
    private @Nullable String mayReplace;
    private @Nullable Dim indicesOf;

    Tensor(String name, Role role, List<Dim> shape) {
        this.name = name;
        this.role = role;
        this.shape = shape;
        this.types = role.isInput() ? List.of(DType.BF16, DType.F16, DType.F32) : List.of(DType.F32);
    }

    /** Declares the element types that it may have. */
    public Tensor type(DType first, DType... others) {
        types = Stream.concat(Stream.of(first), Stream.of(others)).toList();
        if (types.contains(DType.BOOL)) {
            throw new TraceException(
                    "a tensor holds no booleans; declare '" + name + "' as I32, and compare after loading");
        }
        return this;
    }

    /** Declares that it has the type of an earlier tensor or, for an input, one of {@code others}. */
    public Tensor typeOf(Tensor tensor, DType... others) {
        typeOf = tensor.name;
        types = List.of(others);
        return this;
    }

    /**
     * Declares an input of I64 or I32 indices into a dimension. Random inputs lie within it; a caller's are not
     * checked.
     */
    public Tensor indicesOf(Dim dim) {
        indicesOf = dim;
        return type(DType.I64, DType.I32);
    }

    /**
     * Declares that a caller may leave this input out, or do without this output. Calls with and without an output
     * share their winner, so no tunable may depend on it.
     */
    public Tensor optional() {
        optional = true;
        return this;
    }

    /** Declares that a caller may pass an input's own memory for this output. */
    public Tensor mayReplace(Tensor input) {
        mayReplace = input.name;
        return this;
    }

    public String name() {
        return name;
    }

    public List<Dim> shape() {
        return shape;
    }

    /** Whether the call being traced has this tensor. */
    public boolean isPresent() {
        return role == Role.WORKSPACE
                || PlanBuilder.current().specialization().tensors().containsKey(name);
    }

    /** The same as 1 or 0, for an optional input. Unlike {@link #isPresent}, it can size a declared tensor. */
    public Dim presence() {
        return optional ? new Dim(new Expr.Dimension(Binding.presence(name))) : Dim.of(1);
    }

    /** The element type in the call being traced. */
    public DType dtype() {
        DType type = role == Role.WORKSPACE
                ? types.getFirst()
                : PlanBuilder.current().specialization().tensors().get(name);
        if (type == null) {
            throw new TraceException("'" + name + "' is absent from this call; ask isPresent() first");
        }
        return type;
    }

    public Tile load(Coordinate... at) {
        Window window = window(at);
        Trace trace = Trace.current();
        if (trace.isPipelined()
                && role == Role.IN
                && window.type().size() > 1
                && trace.isPredictable(window.operands())) {
            return stage(at).load();
        }
        return trace.define(window.type(), new Operation.Load(window))
                .view(sizes(at))
                .with(Padding.zeros(spans(at)));
    }

    /**
     * Loads from places that data decides. The coordinates that are tiles hold indices and broadcast together; the
     * result has their shape, followed by one axis for each span. An index outside its axis reads as zero.
     */
    public Tile gather(Coordinate... at) {
        Selection chosen = select(at);
        return Trace.current()
                .define(chosen.window.type(), new Operation.Load(chosen.window))
                .view(chosen.shape)
                .with(chosen.paddings);
    }

    /** Loads as F32. An optional tensor that is absent reads as zeros. */
    public Tile loadOrZeros(Coordinate... at) {
        return isPresent()
                ? load(at).to(DType.F32)
                : Tile.of(new TileType(DType.F32, sizes(at)), 0).with(Padding.zeros(spans(at)));
    }

    /** Fetches a tile into shared memory, ahead of time in a pipelined loop, to be read piece by piece. */
    public Shared stage(Coordinate... at) {
        Window window = window(at);
        Trace trace = Trace.current();
        if (trace.isPipelined() && !trace.isPredictable(window.operands())) {
            throw new TraceException("a pipeline cannot tell ahead where this part of '" + name
                    + "' lies; place it by the loop's span alone, or use load");
        }
        return Shared.stage(window, List.of(at));
    }

    /**
     * Stores a tile, cast to the tensor's type and broadcast to the spans. Where two statements of a block store to one
     * element, the later one wins.
     */
    public void store(Tile tile, Coordinate... at) {
        checkWritable();
        Window window = window(at);
        Trace.current().add(new Statement.Store(window, fit(tile, sizes(at), window), Author.location()));
    }

    /**
     * Adds a tile to the elements that {@link #gather} would read, whichever other blocks do the same. An index outside
     * its axis adds nothing. An output or workspace that no earlier kernel has written starts from zero. The order is
     * not fixed, so F32 sums vary in their last bits.
     */
    public void atomicAdd(Tile tile, Coordinate... at) {
        atomic(Primitive.ADD, tile, at);
    }

    /** Like {@link #atomicAdd}, for integers, starting from the least value of the type. */
    public void atomicMax(Tile tile, Coordinate... at) {
        atomic(Primitive.MAX, tile, at);
    }

    /** Like {@link #atomicAdd}, for integers, starting from the greatest value of the type. */
    public void atomicMin(Tile tile, Coordinate... at) {
        atomic(Primitive.MIN, tile, at);
    }

    Tensor presentWith(Tensor input) {
        presentWith = input.optional ? input.name : null;
        return this;
    }

    TensorSpec spec() {
        return new TensorSpec(
                name,
                role,
                shape.stream().map(Dim::expr).toList(),
                types,
                typeOf,
                optional,
                presentWith,
                mayReplace,
                indicesOf == null ? null : indicesOf.expr());
    }

    private void atomic(Primitive function, Tile tile, Coordinate... at) {
        checkWritable();
        Atomics.check(function, name, dtype());
        Selection chosen = select(at);
        List<Padding> covered = chosen.paddings.stream()
                .map(padding -> padding.filledWith(null))
                .toList();
        Tile fitted = Shapes.fit(tile, chosen.shape);
        if (!covered.containsAll(Padding.union(List.of(fitted)))) {
            throw new TraceException(
                    "this tile has padding that the coordinates lack; give the padding a value with padded(...)");
        }
        Trace.current()
                .add(new Statement.Atomic(
                        function, chosen.window, fit(fitted, chosen.shape, chosen.window), Author.location()));
    }

    private void checkWritable() {
        if (role == Role.IN) {
            throw new TraceException("'" + name + "' is an input; declare it with out or inOut to store to it");
        }
    }

    private Value fit(Tile tile, List<Integer> sizes, Window window) {
        return Shapes.fit(tile.to(dtype()), sizes).view(window.type().shape()).value();
    }

    /** A window, and the shape and padding that an author sees of it. */
    private record Selection(Window window, List<Integer> shape, List<Padding> paddings) {}

    private Selection select(Coordinate... at) {
        checkRank(at);
        Indices indices = Indices.among(shape, at).orElse(null);
        if (indices == null) {
            return new Selection(window(at), sizes(at), Padding.zeros(spans(at)));
        }
        Window box = window(
                Stream.of(at).map(c -> c instanceof Span ? c : Tile.of(0)).toArray(Coordinate[]::new));
        Window window = new Window(box.tensor(), box.ranges(), indices.lookup());
        Shapes.checkElements(window.type().shape());
        int rank = indices.shape().size();
        return new Selection(
                window,
                Stream.concat(indices.shape().stream(), sizes(at).stream()).toList(),
                Stream.concat(
                                indices.paddings().stream().map(padding -> padding.filledWith(0f)),
                                Padding.zeros(spans(at)).stream()
                                        .map(padding -> padding.movedTo(rank + padding.axis())))
                        .toList());
    }

    private void checkRank(Coordinate... at) {
        if (at.length != shape.size()) {
            throw new TraceException(
                    "'%s' has the axes %s; give one coordinate for each, not %s".formatted(name, shape, at.length));
        }
    }

    private Window window(Coordinate... at) {
        checkRank(at);
        List<Window.Range> ranges = IntStream.range(0, at.length)
                .mapToObj(axis -> range(axis, at[axis]))
                .toList();
        boolean inPlace = role == Role.IN_OUT || mayReplace != null;
        Window window = new Window(
                new TensorRef(
                        name, dtype(), shape.stream().map(Dim::specialized).toList(), inPlace),
                ranges,
                null);
        Shapes.checkElements(window.type().shape());
        return window;
    }

    private Window.Range range(int axis, Coordinate coordinate) {
        return switch (coordinate) {
            case Tile index
            when index.type().size() > 1 ->
                throw new TraceException("an index must be one i32, not "
                        + index.type()
                        + "; use gather or atomicAdd for a tile of indices");
            case Tile index -> new Window.Range(index.scalar(DType.I32, "an index"), 1, 1, null, null);
            case Span span when span.dim().expr().equals(shape.get(axis).expr()) -> span.range();
            case Span span ->
                throw new TraceException(
                        "axis %s of '%s' is %s, but the span given for it is of %s; order the coordinates as %s"
                                .formatted(axis, name, shape.get(axis), span.dim(), shape));
        };
    }

    private static List<Span> spans(Coordinate... at) {
        return Stream.of(at)
                .filter(Span.class::isInstance)
                .map(Span.class::cast)
                .toList();
    }

    private static List<Integer> sizes(Coordinate... at) {
        return spans(at).stream().map(Span::size).toList();
    }
}
