package dev.tilesmith.dsl;

import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.DeadCode;
import dev.tilesmith.ir.Location;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TileKernel;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.ir.Value;
import dev.tilesmith.plan.Launch;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The grid, control flow, state and constants of the kernel being traced. */
public final class KernelBuilder {
    private static final int MAX_WARPS = 32;

    private final PlanBuilder plan;
    private final Trace trace = new Trace();
    private Dim blocks = Dim.of(1);
    private int warps;
    private int stages;
    private int residentBlocks = 1;
    private boolean hasProducers;
    private @Nullable Tile slowestIndex;

    KernelBuilder(PlanBuilder plan) {
        this.plan = plan;
    }

    /** See {@link PlanBuilder#tunable}. */
    public int tunable(String name, int... choices) {
        return plan.tunable(name, choices);
    }

    /** See {@link PlanBuilder#require}. */
    public void require(boolean condition, String reason) {
        plan.require(condition, reason);
    }

    /** Sets the choices of {@code num_warps}, otherwise 4 and 8, and returns the one taken. */
    public int warps(int... choices) {
        warps = tunable("num_warps", choices);
        if (Integer.bitCount(warps) != 1 || warps > MAX_WARPS) {
            throw new TraceException("a block cannot have " + warps + " warps; use a power of two up to " + MAX_WARPS);
        }
        return warps;
    }

    /** Sets the choices of {@code num_stages}, otherwise 3, 2 and 4, and returns the one taken. */
    public int stages(int... choices) {
        stages = tunable("num_stages", choices);
        if (stages < 1) {
            throw new TraceException("a pipeline cannot have " + stages + " stages; use at least 1");
        }
        return stages;
    }

    /** Caps each thread's registers so that this many blocks fit a multiprocessor together. */
    public void residentBlocks(int count) {
        residentBlocks = count;
    }

    /**
     * Triples the warps, for the first pipelined loop of three or more stages. One third fetches its inputs. Another
     * runs one iteration ahead, to fill the shared tiles and store the results that no earlier iteration affects.
     * Results stay the same. It pays where blocks are too few to hide each other's latency.
     */
    public void producers() {
        hasProducers = true;
    }

    /** The same tile. With {@link #producers}, it comes through shared memory, so that they can compute it. */
    public Tile ahead(Tile tile) {
        if (!hasProducers) {
            return tile;
        }
        Shared copy = Shared.allocate("ahead", tile.type());
        copy.store(tile);
        return copy.load();
    }

    /** Adds an axis to the grid, and returns this block's index on it. The first axis added varies fastest. */
    public Tile grid(Dim extent) {
        Tile index = trace.define(TileType.scalar(DType.I32), new Operation.BlockIndex())
                .div(blocks.value());
        blocks = blocks.times(extent);
        slowestIndex = index.rem(extent.value());
        return slowestIndex;
    }

    /** Cuts a dimension into tiles, one for each block along a new axis of the grid. */
    public Span grid(Dim dim, int size) {
        return dim.tiles(size).get(grid(dim.ceilDiv(size)));
    }

    /** Runs {@code body} for each index from 0 up to {@code count}. */
    public void loop(Tile count, Consumer<Tile> body) {
        trace.loop(count, 1, false, body);
    }

    /** Runs {@code body} for each tile in turn. */
    public void loop(Tiling tiles, Consumer<Span> body) {
        loop(tiles.count(), index -> body.accept(tiles.get(index)));
    }

    /**
     * A loop that fetches its inputs into shared memory {@code num_stages - 1} iterations ahead. That goes for the
     * loads directly in {@code body} whose place follows from the span.
     */
    public void pipelined(Tiling tiles, Consumer<Span> body) {
        int depth = stages > 0 ? stages : stages(3, 2, 4);
        trace.loop(tiles.count(), depth, true, index -> body.accept(tiles.get(index)));
    }

    /** Runs {@code then} if a scalar condition holds. */
    public void when(Tile condition, Runnable then) {
        when(condition, then, () -> {});
    }

    public void when(Tile condition, Runnable then, Runnable otherwise) {
        trace.branch(condition, then, otherwise);
    }

    /** State that outlives an iteration or a branch. */
    public Var var(Tile initial) {
        return new Var(initial);
    }

    /** A tile in shared memory, undefined until stored to. */
    public Shared shared(String name, DType type, int... shape) {
        return Shared.allocate(Author.checkName(name), Shapes.type(type, shape));
    }

    /** A 32-bit integer scalar. */
    public Tile constant(int value) {
        return Tile.of(value);
    }

    /** A 64-bit integer scalar. */
    public Tile constant(long value) {
        return Tile.of(value);
    }

    /** A scalar condition. */
    public Tile constant(boolean value) {
        return Tile.of(TileType.scalar(DType.BOOL), value ? 1 : 0);
    }

    /** An F32 tile of one value. */
    public Tile full(double value, int... shape) {
        return Tile.of(Shapes.type(DType.F32, shape), value);
    }

    public Tile zeros(int... shape) {
        return full(0, shape);
    }

    /** F32 zeros with the shape and padding of some spans. */
    public Tile zeros(Span first, Span... rest) {
        List<Span> spans = Stream.concat(Stream.of(first), Stream.of(rest)).toList();
        return zeros(spans.stream().mapToInt(Span::size).toArray()).with(Padding.zeros(spans));
    }

    /** The integers from 0 up to {@code size}. */
    public Tile iota(int size) {
        return Tile.iota(size);
    }

    /** Writes a tile to standard output on {@code cpu} and {@code sim}, with its padding as dots. */
    public void print(String label, Tile tile) {
        Tile real = Tile.of(tile.type().with(DType.BOOL), 1)
                .with(Padding.union(List.of(tile)))
                .padded(0);
        trace.add(new Statement.Print(label, tile.value(), real.value(), Author.location()));
    }

    Launch trace(String name, Consumer<KernelBuilder> body) {
        List<Statement> statements =
                trace.run(() -> body.accept(this)).stream().map(this::unwrapped).toList();
        int warpCount = warps > 0 ? warps : warps(4, 8);
        trace.checkWarps(warpCount);
        if (hasProducers && TileKernel.MOST_ROLES * warpCount > MAX_WARPS) {
            throw new TraceException("with producers, a block cannot have " + warpCount + " warps; use at most "
                    + Integer.highestOneBit(MAX_WARPS / TileKernel.MOST_ROLES));
        }
        return Launch.of(
                new TileKernel(name, warpCount, hasProducers, residentBlocks, trace.ids(), DeadCode.remove(statements)),
                blocks.specialized());
    }

    /** The grid's last axis never wraps around, which spares each block a division before its first load. */
    private Statement unwrapped(Statement statement) {
        return statement instanceof Statement.Define(Value result, Operation.Apply rem, Location at)
                        && rem.function() == Primitive.REM
                        && slowestIndex != null
                        && result.equals(slowestIndex.value())
                ? new Statement.Define(
                        result, new Operation.Reshape(rem.arguments().getFirst()), at)
                : statement;
    }
}
