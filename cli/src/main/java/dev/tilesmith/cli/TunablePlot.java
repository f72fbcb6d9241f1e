package dev.tilesmith.cli;

import dev.tilesmith.autotune.SweepResult;
import dev.tilesmith.autotune.Trial;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** Draws a sweep's times against one tunable at a time, as SVG, all on the same scale. */
final class TunablePlot {
    private static final int WIDTH = 300, HEIGHT = 230, LEFT = 62, RIGHT = 290, TOP = 14, BOTTOM = 184;
    private static final int TICKS = 5;
    private static final double LEAST_MS = 1e-6;

    /** Multiples of it fill a column evenly, so that equal times do not hide each other. */
    private static final double GOLDEN_RATIO = 0.618034;

    private final List<Trial> ranked;
    private final Trial baseline;
    private final double low;
    private final double range;

    TunablePlot(SweepResult result) {
        ranked = Ranking.timed(result);
        baseline = Ranking.baseline(result);
        DoubleSummaryStatistics logs =
                ranked.stream().mapToDouble(trial -> log(trial.ms())).summaryStatistics();
        low = logs.getMin();
        range = Math.max(logs.getMax() - low, 0.05);
    }

    List<String> tunables() {
        return ranked.stream()
                .flatMap(trial -> trial.configuration().keySet().stream())
                .distinct()
                .toList();
    }

    /** Configurations that do not meet the tunable are left out. */
    String against(String tunable) {
        Map<Integer, List<Integer>> ranksByValue = new TreeMap<>();
        for (int rank = 0; rank < ranked.size(); rank++) {
            Integer value = ranked.get(rank).configuration().get(tunable);
            if (value != null) {
                ranksByValue.computeIfAbsent(value, _ -> new ArrayList<>()).add(rank);
            }
        }
        String name = SweepPage.escape(tunable);
        StringBuilder svg = new StringBuilder(), line = new StringBuilder();
        add(svg, "<svg viewBox='0 0 %d %d' role='img' aria-label=\"time against %s\">", WIDTH, HEIGHT, name);
        add(svg, "<text class='name' x='%d' y='%d'>%s</text>", (LEFT + RIGHT) / 2, HEIGHT - 10, name);
        scale(svg);
        double column = (double) (RIGHT - LEFT) / ranksByValue.size(), x = LEFT + column / 2;
        for (var value : ranksByValue.entrySet()) {
            List<Integer> ranks = value.getValue();
            add(svg, "<text x='%.1f' y='%d'>%d</text>", x, BOTTOM + 20, value.getKey());
            for (int i = ranks.size() - 1; i >= 0; i--) {
                dot(svg, ranks.get(i), x + ((i * GOLDEN_RATIO + 0.5) % 1 - 0.5) * column / 2);
            }
            double fastest = ranks.stream()
                    .mapToDouble(rank -> ranked.get(rank).ms())
                    .min()
                    .orElseThrow();
            add(line, "%.1f,%.1f ", x, y(fastest));
            x += column;
        }
        return svg + "<polyline points='" + line + "'/></svg>\n";
    }

    private void scale(StringBuilder svg) {
        for (int tick = 0; tick < TICKS; tick++) {
            BigDecimal ms = BigDecimal.valueOf(Math.exp(low + range * tick / (TICKS - 1)))
                    .round(new MathContext(3));
            double y = y(ms.doubleValue());
            add(svg, "<line x1='%d' x2='%d' y1='%.1f' y2='%.1f'/>", LEFT, RIGHT, y, y);
            add(svg, "<text class='tick' x='%d' y='%.1f'>%s</text>", LEFT - 5, y + 4, ms.toPlainString());
        }
    }

    private void dot(StringBuilder svg, int rank, double x) {
        Trial trial = ranked.get(rank);
        double y = y(trial.ms());
        add(svg, "<circle %s cx='%.1f' cy='%.1f'>", rank == 0 ? "class='winner' r='5'" : "r='3'", x, y);
        add(svg, "<title>rank %d: %.4f ms</title></circle>", rank + 1, trial.ms());
        if (trial.equals(baseline)) {
            add(svg, "<circle class='default' r='7' cx='%.1f' cy='%.1f'/>", x, y);
        }
    }

    private double y(double ms) {
        return BOTTOM - (BOTTOM - TOP) * (log(ms) - low) / range;
    }

    private static double log(double ms) {
        return Math.log(Math.max(ms, LEAST_MS));
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private static void add(StringBuilder text, String format, Object... values) {
        text.append(String.format(Locale.ROOT, format, values));
    }
}
