package dev.tilesmith.autotune;

import static java.util.Comparator.comparing;

import java.util.List;

/**
 * The outcome of a sweep that found a winner.
 *
 * @param trials one for each configuration, in the order given, so the default is first
 */
public record SweepResult(List<Trial> trials) {
    public SweepResult {
        trials = List.copyOf(trials);
    }

    /** The trials, best first. Of two that tie, the one given first leads. */
    public List<Trial> ranked() {
        return trials.stream()
                .sorted(comparing(Trial::status).thenComparingDouble(Trial::ms))
                .toList();
    }

    public Trial winner() {
        return ranked().getFirst();
    }

    /** Whether every configuration was tried. */
    public boolean complete() {
        return trials.stream().noneMatch(trial -> trial.status() == Trial.Status.SKIPPED);
    }
}
