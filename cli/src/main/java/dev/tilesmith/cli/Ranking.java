package dev.tilesmith.cli;

import dev.tilesmith.autotune.SweepResult;
import dev.tilesmith.autotune.Trial;
import java.io.PrintWriter;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** A sweep as a table: the fastest configurations, then the ones that were turned down. */
final class Ranking {
    /** As {@link Table} takes them. */
    static final List<String> COLUMNS =
            List.of(">rank", ">ms", ">spread", ">gain", ">registers", ">spills", ">shared", "configuration");

    private Ranking() {}

    /** The trials that have a time, best first. */
    static List<Trial> timed(SweepResult result) {
        return result.ranked().stream()
                .filter(trial -> !trial.samples().isEmpty())
                .toList();
    }

    /** What gains are measured against: the default, or the first that works if that does not. */
    static Trial baseline(SweepResult result) {
        return result.trials().stream()
                .filter(trial -> !trial.samples().isEmpty())
                .findFirst()
                .orElseThrow();
    }

    static List<Trial> having(Trial.Status status, SweepResult result) {
        return result.trials().stream()
                .filter(trial -> trial.status() == status)
                .toList();
    }

    /** The cells of each timed trial. */
    static List<List<String>> rows(SweepResult result) {
        List<Trial> timed = timed(result);
        Trial baseline = baseline(result);
        return IntStream.range(0, timed.size())
                .mapToObj(i -> row(i + 1, timed.get(i), baseline))
                .toList();
    }

    static String gain(Trial trial, Trial baseline) {
        return trial.ms() > 0 ? Text.decimal(baseline.ms() / trial.ms(), 2) + "x" : "-";
    }

    private static List<String> row(int rank, Trial trial, Trial baseline) {
        return List.of(
                Integer.toString(rank),
                Text.decimal(trial.ms(), 4),
                trial.samples().size() > 1 && trial.ms() > 0
                        ? Text.decimal(100 * trial.spread() / trial.ms(), 1) + "%"
                        : "-",
                gain(trial, baseline),
                resource(trial, "registers", Integer::toString),
                resource(trial, "spillBytes", Text::bytes),
                resource(trial, "sharedBytes", Text::bytes),
                Text.configuration(trial.configuration()));
    }

    /** Prints the {@code top} fastest, and as many of the rejected. */
    static void print(SweepResult result, int top, PrintWriter out) {
        Table table = new Table(COLUMNS);
        rows(result).stream().limit(top).forEach(row -> table.add(row));
        table.print(out, "  ");
        List<Trial> rejected = having(Trial.Status.REJECTED, result);
        if (!rejected.isEmpty()) {
            out.println("  "
                    + rejected.size()
                    + " rejected"
                    + (rejected.size() > top ? "; --top, --json or --report shows the rest" : ""));
            rejected.stream()
                    .limit(top)
                    .forEach(trial -> out.println("    " + Text.pairs(trial.configuration()) + ": " + trial.reason()));
        }
        if (!result.complete()) {
            out.println("  " + having(Trial.Status.SKIPPED, result).size() + " skipped; --resume goes on with them");
        }
    }

    private static String resource(Trial trial, String name, IntFunction<String> format) {
        Integer amount = trial.resources().get(name);
        return amount == null ? "-" : format.apply(amount);
    }
}
