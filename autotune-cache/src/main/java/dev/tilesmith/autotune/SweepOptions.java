package dev.tilesmith.autotune;

import java.time.Duration;
import java.time.temporal.ChronoUnit;

/**
 * How a sweep is run.
 *
 * @param budget the time after which no further configuration is tried, once one has passed
 * @param resume whether to take over the trials of an unfinished sweep of the same workload
 */
public record SweepOptions(Duration budget, Listener listener, boolean resume) {
    /** Try everything, in silence. */
    public static final SweepOptions FULL = new SweepOptions(ChronoUnit.FOREVER.getDuration(), (_, _, _) -> {}, false);

    /** Hears of each configuration once, before the final, on the thread that sweeps. */
    @FunctionalInterface
    public interface Listener {
        void progress(Trial trial, int done, int total);
    }

    public SweepOptions withBudget(Duration limit) {
        return new SweepOptions(limit, listener, resume);
    }

    public SweepOptions withListener(Listener observer) {
        return new SweepOptions(budget, observer, resume);
    }

    public SweepOptions resuming() {
        return new SweepOptions(budget, listener, true);
    }
}
