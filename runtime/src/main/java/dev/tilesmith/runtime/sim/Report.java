package dev.tilesmith.runtime.sim;

import dev.tilesmith.ir.Location;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What one simulated launch did. {@link #toString} lays it out as a table.
 *
 * @param lines every counter, for each line of the author's source that ran
 * @param instructions how often warps executed each kind of instruction
 */
public record Report(
        String kernel,
        long blocks,
        int threads,
        int sharedBytes,
        Map<Location, Map<Counter, Long>> lines,
        Map<String, Long> instructions) {

    public long total(Counter counter) {
        return lines.values().stream()
                .mapToLong(counts -> counts.getOrDefault(counter, 0L))
                .sum();
    }

    @Override
    public String toString() {
        List<List<String>> rows = new ArrayList<>();
        rows.add(row("line", Counter::heading));
        lines.forEach((at, counts) -> rows.add(row(at, counter -> counts.getOrDefault(counter, 0L))));
        rows.add(row("total", this::total));
        String format = IntStream.rangeClosed(0, Counter.values().length)
                .mapToObj(column -> (column == 0 ? "%-" : "%") + width(rows, column) + "s")
                .collect(Collectors.joining("  ", "", "\n"));
        String kinds = instructions.entrySet().stream()
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                .map(kind -> kind.getKey() + " " + kind.getValue())
                .collect(Collectors.joining(", "));
        return "%s: %s blocks of %s threads, %s bytes of shared memory\n"
                        .formatted(kernel, blocks, threads, sharedBytes)
                + rows.stream().map(row -> format.formatted(row.toArray())).collect(Collectors.joining())
                + "instructions: "
                + kinds
                + "\n";
    }

    private static List<String> row(Object head, Function<Counter, Object> cell) {
        return Stream.concat(Stream.of(head), Stream.of(Counter.values()).map(cell))
                .map(Object::toString)
                .toList();
    }

    private static int width(List<List<String>> rows, int column) {
        return rows.stream().mapToInt(row -> row.get(column).length()).max().orElseThrow();
    }
}
