package dev.tilesmith.dsl;

import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.ir.Value;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** An associative way to join two tuples of F32 values, and the scans that follow from it. */
public final class Monoid {
    static final Monoid SUM =
            new Monoid((earlier, later) -> List.of(earlier.getFirst().add(later.getFirst())), 0);

    private final BinaryOperator<List<Tile>> join;
    private final double[] identity;

    /**
     * The results of a scan, each with one tile for each member of the tuple.
     *
     * @param inclusive for each element, everything up to and including it
     * @param exclusive for each element, everything before it
     * @param total everything; the scanned axis has size one
     */
    public record Scan(List<Tile> inclusive, List<Tile> exclusive, List<Tile> total) {}

    /**
     * Defines a monoid.
     *
     * @param join takes the earlier tuple, then the later, and uses element-wise maths alone
     * @param identity the tuple that changes nothing; it stands in for padding
     */
    public Monoid(BinaryOperator<List<Tile>> join, double... identity) {
        this.join = join;
        this.identity = identity.clone();
    }

    /** Scans along an axis, starting from the identity. */
    public Scan scan(int axis, List<Tile> elements) {
        return scan(axis, elements, identityTuple(), false);
    }

    /** Scans along an axis, continuing from {@code initial}: typically the last tile's total. */
    public Scan scan(int axis, List<Tile> elements, List<Tile> initial) {
        return scan(axis, elements, initial, false);
    }

    /** Scans from the highest index to the lowest, starting from the identity. */
    public Scan reverseScan(int axis, List<Tile> elements) {
        return scan(axis, elements, identityTuple(), true);
    }

    /** Scans from the highest index to the lowest, continuing from {@code initial}. */
    public Scan reverseScan(int axis, List<Tile> elements, List<Tile> initial) {
        return scan(axis, elements, initial, true);
    }

    private Scan scan(int chosenAxis, List<Tile> elements, List<Tile> initial, boolean reverse) {
        checkTuple(elements);
        checkTuple(initial);
        TileType type = new TileType(
                DType.F32,
                elements.stream().map(Tile::shape).reduce(Shapes::common).orElseThrow());
        int axis = Shapes.axis(chosenAxis, type.rank());
        TileType totalType = type.with(axis, 1);
        List<Tile> spread = elements.stream()
                .map(tile -> Shapes.broadcast(tile.to(DType.F32), type.shape()))
                .toList();
        List<Tile> start = initial.stream()
                .map(tile -> Shapes.fit(tile.to(DType.F32), totalType.shape()))
                .toList();
        // The start's own span of one element says nothing about the axis that is scanned.
        Stream<Tile> startAcross = start.stream().map(tile -> tile.with(across(axis, tile.paddings())));
        List<Padding> paddings =
                Padding.union(Stream.concat(spread.stream(), startAcross).toList());
        // An element that is padding in one member of the tuple is padding in all.
        List<Value> masked = IntStream.range(0, identity.length)
                .mapToObj(i -> Contractions.mask(Padding.alsoOn(spread.get(i), paddings), axis, identity[i])
                        .value())
                .toList();

        Statement.Scan scan = new Statement.Scan(
                tuple(type),
                tuple(type),
                tuple(totalType),
                masked,
                values(start),
                axis,
                reverse,
                combiner(),
                Author.location());
        Trace.current().add(scan);
        return new Scan(
                tiles(scan.inclusive(), paddings),
                tiles(scan.exclusive(), paddings),
                tiles(scan.total(), across(axis, paddings)));
    }

    private static List<Padding> across(int axis, List<Padding> paddings) {
        return paddings.stream().filter(padding -> padding.axis() != axis).toList();
    }

    private Statement.Combiner combiner() {
        List<Value> earlier = new ArrayList<>();
        List<Value> later = new ArrayList<>();
        List<Value> results = new ArrayList<>();
        List<Statement> body = Trace.current().isolated(() -> {
            earlier.addAll(tuple(TileType.scalar(DType.F32)));
            later.addAll(tuple(TileType.scalar(DType.F32)));
            List<Tile> joined = join.apply(tiles(earlier, List.of()), tiles(later, List.of()));
            checkTuple(joined);
            joined.forEach(tile -> results.add(tile.scalar(DType.F32, "a monoid's result")));
            results.forEach(Trace.current()::checkVisible);
        });
        return new Statement.Combiner(
                earlier, later, body.stream().map(Monoid::elementwise).toList(), results);
    }

    private static Statement.Define elementwise(Statement statement) {
        if (statement instanceof Statement.Define define
                && (define.operation() instanceof Operation.Constant
                        || define.operation() instanceof Operation.Apply
                        || define.operation() instanceof Operation.Cast)) {
            return define;
        }
        throw new TraceException(
                "the monoid does more than element-wise maths at " + statement.at() + "; move that out");
    }

    private void checkTuple(List<Tile> tuple) {
        if (tuple.size() != identity.length) {
            throw new TraceException(
                    "this monoid joins tuples of %s, not %s; give one tile for each member of its identity"
                            .formatted(identity.length, tuple.size()));
        }
    }

    private List<Tile> identityTuple() {
        return Arrays.stream(identity)
                .mapToObj(value -> Tile.of(TileType.scalar(DType.F32), value))
                .toList();
    }

    private List<Value> tuple(TileType type) {
        return Stream.generate(() -> Trace.current().value(type))
                .limit(identity.length)
                .toList();
    }

    private static List<Value> values(List<Tile> tiles) {
        return tiles.stream().map(Tile::value).toList();
    }

    private static List<Tile> tiles(List<Value> values, List<Padding> paddings) {
        return values.stream().map(value -> new Tile(value).with(paddings)).toList();
    }
}
