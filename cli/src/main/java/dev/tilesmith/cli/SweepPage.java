package dev.tilesmith.cli;

import dev.tilesmith.autotune.SweepResult;
import dev.tilesmith.autotune.Trial;
import java.util.List;

/** Sweeps as one HTML page, which loads nothing and runs no script. */
final class SweepPage {
    private static final String HEAD = """
      <!DOCTYPE html>
      <html lang="en">
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>Tilesmith tuning report</title>
      <style>
      :root { color-scheme: light dark; --faint: #8884; --dot: #3b7dd8; --best: #e8590c; }
      body { font: 15px/1.45 system-ui, sans-serif; max-width: 78rem; margin: 2rem auto; padding: 0 1rem; }
      h2 { margin-top: 2.5rem; }
      h2, p, li { overflow-wrap: anywhere; }
      code, td:last-child { font: 13px ui-monospace, monospace; }
      .wide { overflow-x: auto; margin: .5rem 0; }
      table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap; }
      th, td { padding: .15rem .6rem; text-align: right; border-bottom: 1px solid var(--faint); }
      th:last-child, td:last-child { text-align: left; }
      summary { cursor: pointer; }
      svg { width: 300px; max-width: 100%; font-size: 12px; fill: currentColor; text-anchor: middle; }
      svg line { stroke: var(--faint); }
      svg polyline { fill: none; stroke: var(--dot); }
      svg circle { fill: var(--dot); fill-opacity: .45; }
      svg .tick { text-anchor: end; }
      svg .name { font-weight: bold; }
      .winner { color: var(--best); fill: var(--best); fill-opacity: 1; }
      svg .default { fill: none; stroke: currentColor; stroke-width: 1.5; }
      </style>
      <h1>Tuning report</h1>
      <p>Each dot is a configuration, at its time in ms on a logarithmic scale: lower is faster.
      <span class="winner">&#9679;</span> is the winner, and &#9675; the default.
      The line joins the fastest for each value of a tunable.</p>
      """;

    private final StringBuilder html = new StringBuilder(HEAD);
    private final int top;

    private SweepPage(int top) {
        this.top = top;
    }

    /** Ranks past {@code top} are folded away. */
    static String of(List<Swept> sweeps, int top) {
        SweepPage page = new SweepPage(top);
        sweeps.forEach(page::add);
        if (sweeps.isEmpty()) {
            page.html.append("<p>Nothing was swept.</p>\n");
        }
        return page.html.append("</html>\n").toString();
    }

    static String escape(String text) {
        return text.replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace("\"", "&quot;");
    }

    private void add(Swept swept) {
        SweepResult result = swept.result();
        Trial winner = result.winner();
        element("h2", swept.title());
        element(
                "p",
                "%s on %s. The winner takes %s ms, at %s the speed of the default."
                        .formatted(
                                swept.effort(),
                                swept.gpu(),
                                Text.decimal(winner.ms(), 4),
                                Ranking.gain(winner, Ranking.baseline(result))));
        TunablePlot plot = new TunablePlot(result);
        plot.tunables().forEach(tunable -> html.append(plot.against(tunable)));

        List<List<String>> rows = Ranking.rows(result);
        table(rows.subList(0, Math.min(top, rows.size())));
        if (rows.size() > top) {
            folded((rows.size() - top) + " slower", () -> table(rows.subList(top, rows.size())));
        }
        List<Trial> rejected = Ranking.having(Trial.Status.REJECTED, result);
        if (!rejected.isEmpty()) {
            folded(
                    rejected.size() + " rejected",
                    () -> rejected.forEach(
                            trial -> element("p", Text.pairs(trial.configuration()) + ": " + trial.reason())));
        }
        if (!result.complete()) {
            element("p", Ranking.having(Trial.Status.SKIPPED, result).size() + " skipped: the time budget was spent.");
        }
    }

    private void table(List<List<String>> rows) {
        html.append("<div class=\"wide\"><table><tr>");
        Ranking.COLUMNS.forEach(title -> element("th", title.replace(">", "")));
        for (List<String> row : rows) {
            html.append("</tr>\n<tr>");
            row.forEach(cell -> element("td", cell));
        }
        html.append("</tr></table></div>\n");
    }

    private void folded(String summary, Runnable content) {
        html.append("<details>");
        element("summary", summary);
        content.run();
        html.append("</details>\n");
    }

    private void element(String tag, String text) {
        html.append('<').append(tag).append('>').append(escape(text)).append("</" + tag + ">");
    }
}
