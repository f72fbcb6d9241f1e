package dev.tilesmith.cli;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.Collectors;

/** Prints each case as soon as it is measured, and geometric means at the end. */
final class BenchTable {
    private static final List<Baseline> BASELINES = List.of(
            new Baseline("original/ours", "original_ms", true),
            new Baseline("peer/ours", "best_ms", true),
            new Baseline("ours/floor", "floor_ms", false),
            new Baseline("ours/target", "target_ms", false));
    private static final int FIGURE_WIDTH = 10;

    private final PrintWriter out;
    private final Table table;
    private final List<Baseline> baselines;
    private final boolean showsOperations;
    private final Map<String, List<Row>> groups = new LinkedHashMap<>();

    private record Row(Selection.Chosen chosen, double ms) {}

    /** A time that a suite may give. A rival's goes above the line, and a goal's below. */
    private record Baseline(String title, String field, boolean isRival) {
        OptionalDouble ratio(Row row) {
            return row.chosen().line().time(field).stream()
                    .map(time -> isRival ? time / row.ms() : row.ms() / time)
                    .findFirst();
        }
    }

    BenchTable(List<Selection.Chosen> cases, PrintWriter out) {
        this.out = out;
        baselines = BASELINES.stream()
                .filter(baseline -> cases.stream()
                        .anyMatch(each -> each.line().time(baseline.field()).isPresent()))
                .toList();
        showsOperations = cases.stream().anyMatch(each -> operations(each) > 0);
        List<String> titles = new ArrayList<>(List.of("case", ">ms", ">GB/s"));
        if (showsOperations) {
            titles.add(">TFLOP/s");
        }
        baselines.forEach(baseline -> titles.add(">" + baseline.title()));
        titles.addAll(List.of(">workspace", ">peak", "configuration"));
        table = new Table(titles);
        cases.forEach(each -> table.reserve(0, each.name().length()));
        for (int column = 1; column < titles.size() - 1; column++) {
            table.reserve(column, FIGURE_WIDTH);
        }
    }

    void add(Selection.Chosen chosen, Measurement measured) {
        Row row = new Row(chosen, measured.ms());
        String passes = chosen.problem().passes().size() > 1 ? " forward+backward" : " forward";
        groups.computeIfAbsent(chosen.problem().sample().name() + passes, _ -> new ArrayList<>())
                .add(row);
        List<String> cells = new ArrayList<>(List.of(chosen.name(), Text.decimal(row.ms(), 4)));
        cells.add(Text.decimal((double) chosen.problem().timedBytes() / row.ms() / 1e6, 1));
        if (showsOperations) {
            cells.add(operations(chosen) > 0 ? Text.decimal(operations(chosen) / row.ms() / 1e9, 1) : "-");
        }
        baselines.forEach(baseline -> cells.add(format(baseline.ratio(row))));
        cells.add(Text.bytes(measured.workspaceBytes()));
        cells.add(Text.bytes(measured.peakBytes()));
        cells.add(measured.configurations().values().stream()
                .map(Text::configuration)
                .collect(Collectors.joining(" | ")));
        table.add(cells);
        table.print(out, "");
        measured.kernels()
                .forEach((kernel, timing) -> out.println("  " + Text.decimal(timing.mean(), 4) + " ms in " + kernel));
    }

    /** The means of the ratios, for each operator and kind of pass and over all. */
    void finish() {
        List<Row> all = groups.values().stream().flatMap(List::stream).toList();
        if (baselines.isEmpty() || all.size() < 2) {
            return;
        }
        List<String> titles = new ArrayList<>(List.of("geometric mean", ">cases"));
        baselines.forEach(baseline -> titles.add(">" + baseline.title()));
        Table means = new Table(titles);
        groups.forEach((name, rows) -> means.add(means(name, rows)));
        if (groups.size() > 1) {
            means.add(means("all", all));
        }
        out.println();
        means.print(out, "");
    }

    private List<String> means(String name, List<Row> rows) {
        List<String> cells = new ArrayList<>(List.of(name, Integer.toString(rows.size())));
        for (Baseline baseline : baselines) {
            OptionalDouble logMean = rows.stream()
                    .flatMapToDouble(row -> baseline.ratio(row).stream())
                    .map(Math::log)
                    .average();
            cells.add(format(logMean.stream().map(Math::exp).findFirst()));
        }
        return cells;
    }

    private static String format(OptionalDouble ratio) {
        return ratio.isPresent() ? Text.decimal(ratio.getAsDouble(), 2) : "-";
    }

    private static double operations(Selection.Chosen chosen) {
        return chosen.problem().sample().reference().operations(chosen.line().spec());
    }
}
