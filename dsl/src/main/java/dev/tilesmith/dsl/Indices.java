package dev.tilesmith.dsl;

import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Value;
import dev.tilesmith.ir.Window;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The index tiles among the coordinates of a gather or an atomic, checked against their axes.
 *
 * @param paddings of the tiles, on their common shape
 */
record Indices(Window.Lookup lookup, List<Padding> paddings) {
    /** Nothing if all coordinates are spans. */
    static Optional<Indices> among(List<Dim> shape, Coordinate... at) {
        List<Integer> axes = IntStream.range(0, at.length)
                .filter(axis -> at[axis] instanceof Tile)
                .boxed()
                .toList();
        List<Tile> tiles = axes.stream().map(axis -> (Tile) at[axis]).toList();
        return tiles.stream().map(Tile::shape).reduce(Shapes::common).map(common -> of(shape, axes, tiles, common));
    }

    private static Indices of(List<Dim> shape, List<Integer> axes, List<Tile> tiles, List<Integer> common) {
        List<Value> narrowed = new ArrayList<>();
        List<Tile> inside = new ArrayList<>();
        for (int i = 0; i < tiles.size(); i++) {
            Tile index = tiles.get(i);
            if (!index.dtype().isInteger()) {
                throw new TraceException("indices must be integers, not " + index.type() + "; cast them with to(I32)");
            }
            // The test comes before the cast, which would wrap a large index into the axis.
            Tile valid = index.ge(0).and(index.lt(shape.get(axes.get(i)).value()));
            inside.add(Shapes.broadcast(valid.padded(0), common));
            narrowed.add(Shapes.broadcast(index.to(DType.I32), common).value());
        }
        return new Indices(
                new Window.Lookup(
                        axes,
                        narrowed,
                        inside.stream().reduce(Tile::and).orElseThrow().value()),
                Padding.union(tiles.stream()
                        .map(tile -> Shapes.broadcast(tile, common))
                        .toList()));
    }

    List<Integer> shape() {
        return lookup.valid().type().shape();
    }
}
