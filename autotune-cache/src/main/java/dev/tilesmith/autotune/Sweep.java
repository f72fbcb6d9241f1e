package dev.tilesmith.autotune;

import static java.util.Comparator.comparingDouble;
import static java.util.Objects.requireNonNull;

import dev.tilesmith.autotune.Trial.Status;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One search. Each configuration is checked and timed briefly as soon as it is compiled. The fastest few then meet in a
 * final, when the compilers no longer disturb the host.
 */
final class Sweep<P> {
    private static final int FIRST_SAMPLES = 3;

    /** So much slower than the best so far is not noise, and earns no second sample. */
    private static final double HOPELESS = 3;

    private static final double CONTENDING = 1.25;
    private static final int FINALISTS = 5;
    private static final int FINAL_ROUNDS = 9;
    private static final int FINAL_ROUNDS_OVER_BUDGET = 3;

    private final String program;
    private final Tunable<P> tunable;
    private final SweepOptions options;
    private final @Nullable Journal journal;
    private final LongSupplier nanoClock;
    private final long start;
    private final List<Candidate> candidates = new ArrayList<>();

    Sweep(String program, Tunable<P> tunable, SweepOptions options, @Nullable Journal journal, LongSupplier nanoClock) {
        this.journal = journal;
        this.program = program;
        this.tunable = tunable;
        this.options = options;
        this.nanoClock = nanoClock;
        start = nanoClock.getAsLong();
    }

    SweepResult run() {
        List<Map<String, Integer>> configurations = tunable.configurations().stream()
                .map(Maps::orderedCopy)
                .distinct()
                .toList();
        if (configurations.isEmpty()) {
            throw new TuningException(program + " has no configuration to try", null);
        }
        Map<Map<String, Integer>, Trial> earlier = journal == null ? Map.of() : journal.read(configurations);
        List<Map<String, Integer>> untried = configurations.stream()
                .filter(each -> !earlier.containsKey(each))
                .toList();
        try (var preparations = new Preparations<>(tunable)) {
            // Compiles cannot be cut short. Under a budget the first goes alone, so a busy host starts no more.
            boolean limited = options.budget().compareTo(SweepOptions.FULL.budget()) < 0;
            preparations.start(
                    untried.stream().limit(limited ? 1 : untried.size()).toList());
            configurations.forEach(each -> candidates.add(new Candidate(each, preparations)));
            screen(earlier, () -> preparations.start(untried));
            preparations.stop();
            while (having(Status.FINALIST).isEmpty()) {
                holdFinal();
            }
        }
        return new SweepResult(candidates.stream().map(Candidate::trial).toList());
    }

    private void screen(Map<Map<String, Integer>, Trial> earlier, Runnable prepareTheRest) {
        double best = Double.POSITIVE_INFINITY;
        boolean advanced = false;
        int done = 0;
        for (Candidate candidate : candidates) {
            Trial known = earlier.get(candidate.configuration);
            if (known != null) {
                candidate.restore(known);
                if (Double.isInfinite(best)) {
                    candidate.check(); // The first to pass is what later ones are compared with.
                }
            } else if (advanced && Double.isFinite(best) && overBudget()) {
                candidate.end(Status.SKIPPED, "the time budget was spent");
            } else {
                if (advanced) {
                    prepareTheRest.run();
                }
                tryOut(candidate, best);
                advanced = true;
            }
            best = Math.min(best, candidate.fastest());
            options.listener().progress(candidate.trial(), ++done, candidates.size());
        }
    }

    private void tryOut(Candidate candidate, double best) {
        candidate.check();
        do {
            candidate.sample();
        } while (candidate.samples.size() < FIRST_SAMPLES
                && candidate.status == Status.TIMED
                && candidate.fastest() <= HOPELESS * best);
        if (journal != null) {
            journal.append(candidate.trial());
        }
    }

    /** Times the fastest few in turns, so that drifting clocks and heat treat all alike. */
    private void holdFinal() {
        List<Candidate> timed = having(Status.TIMED);
        if (timed.isEmpty()) {
            throw noneWorks();
        }
        double best =
                Collections.min(timed, comparingDouble(Candidate::fastest)).fastest();
        List<Candidate> finalists = timed.stream()
                .filter(candidate -> candidate.fastest() <= CONTENDING * best)
                .sorted(comparingDouble(Candidate::fastest))
                .limit(FINALISTS)
                .toList();
        finalists.forEach(Candidate::promote);
        for (int round = 0; round < (overBudget() ? FINAL_ROUNDS_OVER_BUDGET : FINAL_ROUNDS); round++) {
            finalists.forEach(Candidate::sample);
        }
        finalists.forEach(Candidate::check); // a race may have been lucky the first time
    }

    private TuningException noneWorks() {
        Candidate first = candidates.getFirst();
        return new TuningException(
                "no configuration of "
                        + program
                        + " works ("
                        + candidates.size()
                        + " tried); the default, "
                        + first.configuration
                        + ", was rejected: "
                        + first.reason,
                null);
    }

    private List<Candidate> having(Status status) {
        return candidates.stream()
                .filter(candidate -> candidate.status == status)
                .toList();
    }

    private boolean overBudget() {
        return Duration.ofNanos(nanoClock.getAsLong() - start).compareTo(options.budget()) >= 0;
    }

    private interface Step {
        void run() throws InterruptedException;
    }

    /** A trial in progress. Once rejected, it ignores further steps. */
    private final class Candidate {
        final Map<String, Integer> configuration;
        final List<Double> samples = new ArrayList<>();
        Status status = Status.TIMED;
        Map<String, Integer> resources = Map.of();
        String reason = "";
        private final Preparations<P> preparations;
        private @Nullable P prepared;

        Candidate(Map<String, Integer> configuration, Preparations<P> preparations) {
            this.configuration = configuration;
            this.preparations = preparations;
        }

        void restore(Trial trial) {
            end(trial.status(), trial.reason());
            samples.addAll(trial.samples());
            resources = trial.resources();
        }

        void check() {
            attempt(() -> {
                if (prepared == null) {
                    prepared = preparations.await(configuration);
                    resources = tunable.resources(prepared);
                }
                tunable.check(prepared);
            });
        }

        void sample() {
            attempt(() -> {
                double ms = tunable.measure(requireNonNull(prepared));
                if (!Trial.isTime(ms)) {
                    throw new RejectedException("its time was measured as " + ms + " ms");
                }
                samples.add(ms);
            });
        }

        void attempt(Step step) {
            if (status == Status.REJECTED) {
                return;
            }
            try {
                step.run();
            } catch (RejectedException e) {
                end(Status.REJECTED, TuningException.summary(e));
            } catch (InterruptedException e) {
                throw TuningException.interrupted(program, e);
            } catch (RuntimeException e) {
                throw new TuningException(
                        "tuning " + program + " failed at " + configuration + ": " + TuningException.summary(e), e);
            }
        }

        /** Forgets the first samples: having been picked for them, they flatter. */
        void promote() {
            if (prepared == null) {
                check(); // Restored from the journal, so neither compiled nor warm.
            }
            if (status == Status.REJECTED) {
                return;
            }
            status = Status.FINALIST;
            samples.clear();
        }

        void end(Status outcome, String why) {
            status = outcome;
            reason = why;
            samples.clear();
        }

        /** Disturbances only add time, so of a few samples the least says most. */
        double fastest() {
            return samples.isEmpty() ? Double.POSITIVE_INFINITY : Collections.min(samples);
        }

        Trial trial() {
            return new Trial(configuration, status, samples, resources, reason);
        }
    }
}
