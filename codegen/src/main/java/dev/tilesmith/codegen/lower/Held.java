package dev.tilesmith.codegen.lower;

import dev.tilesmith.codegen.layout.Bits;
import dev.tilesmith.codegen.layout.Layout;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.IntFunction;

/** What one thread holds of a tile: an item for each register of a layout. */
record Held<T>(Layout layout, List<T> items) {
    /** Makes each item from the register bits of its element's index. */
    static <T> Held<T> of(Layout layout, IntFunction<T> item) {
        return new Held<>(
                layout,
                Bits.values(layout.registerMask()).stream().map(item::apply).toList());
    }

    /** Takes the items from a map by those register bits. */
    static <T> Held<T> of(Layout layout, Map<Integer, T> items) {
        return of(layout, index -> Objects.requireNonNull(items.get(index)));
    }

    /** The item for an index, of which only the register bits count. */
    T at(int index) {
        return items.get(Integer.compress(index, layout.registerMask()));
    }

    <U> Held<U> map(Function<T, U> function) {
        return new Held<>(layout, items.stream().map(function).toList());
    }
}
