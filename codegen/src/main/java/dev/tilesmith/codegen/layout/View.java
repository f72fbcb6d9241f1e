package dev.tilesmith.codegen.layout;

import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.ir.Value;
import java.util.List;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** An operation that only renames elements: each comes from the source's element {@code index}. */
public record View(Value source, IntUnaryOperator index) {
    public static Optional<View> of(Operation operation, TileType result) {
        return Optional.ofNullable(
                switch (operation) {
                    case Operation.Reshape(Value source) -> new View(source, index -> index);
                    case Operation.Arrange arrange -> new View(arrange.source(), index -> index);
                    case Operation.Broadcast(Value source) -> {
                        int kept = IntStream.range(0, result.rank())
                                .filter(axis -> source.type().shape().get(axis) > 1)
                                .map(axis -> Bits.axis(result, axis))
                                .sum();
                        yield new View(source, index -> Integer.compress(index, kept));
                    }
                    case Operation.Transpose(Value source, List<Integer> order) -> {
                        List<Integer> images = order.reversed().stream()
                                .flatMap(axis -> Bits.of(Bits.axis(source.type(), axis)).stream())
                                .toList();
                        yield new View(source, index -> Bits.apply(images, index));
                    }
                    default -> null;
                });
    }

    /** The layout that the source needs, so that no element changes threads. */
    public Layout sourceLayout(Layout result) {
        return result.map(source.type().size(), index);
    }

    /** The inverse of {@link #sourceLayout}, for a view that repeats nothing. */
    Layout resultLayout(Layout layout) {
        List<Integer> bits = Bits.of(layout.size() - 1);
        return layout.map(
                layout.size(),
                from -> bits.stream()
                        .filter(bit -> index.applyAsInt(bit) == from)
                        .findFirst()
                        .orElse(0));
    }
}
