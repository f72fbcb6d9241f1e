package dev.tilesmith.cli;

import dev.tilesmith.autotune.SweepResult;
import dev.tilesmith.autotune.Trial;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.function.IntFunction;

/** A sweep as a table: the fastest configurations, then the ones that were turned down. */
final class Ranking {
  private Ranking() {}

  static void print(SweepResult result, int top, PrintWriter out) {
    double defaultMs = result.trials().getFirst().ms();
    List<Trial> timed =
        result.ranked().stream().filter(trial -> Double.isFinite(trial.ms())).limit(top).toList();
    Table table =
        new Table(
            ">rank",
            ">ms",
            ">spread",
            ">gain",
            ">registers",
            ">spills",
            ">shared",
            "configuration");
    for (int i = 0; i < timed.size(); i++) {
      Trial trial = timed.get(i);
      table.add(
          i + 1,
          Text.decimal(trial.ms(), 4),
          Text.decimal(100 * trial.spread() / trial.ms(), 1) + "%",
          Double.isFinite(defaultMs) ? Text.decimal(defaultMs / trial.ms(), 2) + "x" : "-",
          resource(trial, "registers", Integer::toString),
          resource(trial, "spillBytes", Text::bytes),
          resource(trial, "sharedBytes", Text::bytes),
          Text.pairs(trial.configuration()));
    }
    table.print(out, "  ");
    for (Trial.Status status : List.of(Trial.Status.REJECTED, Trial.Status.SKIPPED)) {
      List<Trial> trials =
          result.trials().stream().filter(trial -> trial.status() == status).toList();
      if (!trials.isEmpty()) {
        out.println("  " + trials.size() + " " + status.name().toLowerCase(Locale.ROOT));
      }
      if (status == Trial.Status.REJECTED) {
        trials.forEach(
            trial ->
                out.println("    " + Text.pairs(trial.configuration()) + ": " + trial.reason()));
      }
    }
  }

  private static String resource(Trial trial, String name, IntFunction<String> format) {
    Integer amount = trial.resources().get(name);
    return amount == null ? "-" : format.apply(amount);
  }
}
