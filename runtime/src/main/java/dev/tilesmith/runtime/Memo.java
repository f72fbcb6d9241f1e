package dev.tilesmith.runtime;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Computes each key's value once, however many threads ask. Unlike in a concurrent map, slow work on one key holds up
 * no other. A failure is not remembered.
 */
final class Memo<K, V> {
    private static final class Cell<V> {
        volatile @Nullable V value;
    }

    private final Map<K, Cell<V>> cells = new ConcurrentHashMap<>();

    V get(K key, Function<K, V> compute) {
        Cell<V> cell = cells.computeIfAbsent(key, _ -> new Cell<>());
        synchronized (cell) {
            V value = cell.value;
            if (value == null) {
                value = compute.apply(key);
                cell.value = value;
            }
            return value;
        }
    }

    List<V> values() {
        return cells.values().stream()
                .map(cell -> cell.value)
                .filter(Objects::nonNull)
                .toList();
    }
}
