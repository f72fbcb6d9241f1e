package dev.tilesmith.autotune;

import static dev.tilesmith.autotune.Replay.bm;
import static dev.tilesmith.autotune.Trial.Status.FINALIST;
import static dev.tilesmith.autotune.Trial.Status.REJECTED;
import static dev.tilesmith.autotune.Trial.Status.SKIPPED;
import static dev.tilesmith.autotune.Trial.Status.TIMED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Phaser;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class SweepTest {
    /** Each sample takes one second by this clock. */
    private static SweepResult sweep(Replay replay, SweepOptions options) {
        return new Sweep<>("scan", replay, options, null, () -> replay.measured.size() * 1_000_000_000L).run();
    }

    private static SweepResult sweep(Replay replay) {
        return sweep(replay, SweepOptions.FULL);
    }

    @Test
    void spendsItsSamplesOnTheFastest() {
        Replay replay = new Replay().with(16, 2.0).with(32, 9.0).with(64, 1.0).with(128, 1.1);
        SweepResult result = sweep(replay);

        assertThat(result.ranked()).map(Trial::configuration).containsExactly(bm(64), bm(128), bm(16), bm(32));
        assertThat(result.trials()).map(Trial::status).containsExactly(TIMED, TIMED, FINALIST, FINALIST);
        assertThat(List.of(16, 32, 64, 128)).map(replay::samplesOf).containsExactly(3, 1, 12, 12);
        assertThat(result.winner().resources()).containsEntry("registers", 128);
        assertThat(result.complete()).isTrue();
        assertThat(replay.released).containsExactlyInAnyOrder(16, 32, 64, 128);
    }

    @Test
    void oneLuckySampleDoesNotWin() {
        SweepResult result = sweep(new Replay().with(16, 0.9, 1.2).with(32, 1.0));
        assertThat(result.winner().configuration()).isEqualTo(bm(32));
    }

    @Test
    void oneUnluckySampleDoesNotLose() {
        Trial winner = sweep(new Replay().with(16, 1.0).with(32, 2.5, 0.8, 0.8, 4.8, 0.8))
                .winner();
        assertThat(winner.configuration()).isEqualTo(bm(32));
        assertThat(winner.ms()).isEqualTo(0.8);
        assertThat(winner.spread()).isEqualTo(4.0);
    }

    @Test
    void theDefaultWinsATie() {
        assertThat(sweep(new Replay().with(64, 1.0).with(16, 1.0)).winner().configuration())
                .isEqualTo(bm(64));
    }

    @Test
    void keepsTheReasonForEachFailure() {
        Replay replay = new Replay() {
            @Override
            public Integer prepare(Map<String, Integer> configuration) {
                if (configuration.equals(bm(256))) {
                    throw new RejectedException("needs 128 KB of shared memory; the limit is 99 KB");
                }
                return super.prepare(configuration);
            }

            @Override
            public void check(Integer bm) {
                if (bm == 32) {
                    throw new RejectedException("half of the output was not written");
                }
            }
        }.with(256, 0.1).with(32, 0.5).with(8, Double.NaN).with(16, 1.0);
        SweepResult result = sweep(replay);

        assertThat(result.winner().configuration()).isEqualTo(bm(16));
        assertThat(result.trials())
                .map(Trial::reason)
                .containsExactly(
                        "needs 128 KB of shared memory; the limit is 99 KB",
                        "half of the output was not written",
                        "its time was measured as NaN ms",
                        "");
        assertThat(replay.measured).doesNotContain(256, 32);
        assertThat(replay.released).containsExactlyInAnyOrder(32, 8, 16);
    }

    @Test
    void aRaceThatShowsOnlyLaterHandsTheWinToTheNextBest() {
        Replay replay = new Replay() {
            @Override
            public void check(Integer bm) {
                if (bm == 32 && checked.contains(32)) {
                    throw new RejectedException("differs from the default");
                }
                super.check(bm);
            }
        }.with(16, 2.0).with(32, 1.0);
        assertThat(sweep(replay).trials()).map(Trial::status).containsExactly(FINALIST, REJECTED);
    }

    @Test
    void saysWhyNothingWorks() {
        assertThatThrownBy(() -> sweep(new Replay().with(16, -1.0).with(32, -2.0)))
                .isInstanceOf(TuningException.class)
                .hasMessage(
                        "no configuration of scan works (2 tried); the default, {BM=16}, was rejected: its time was measured as -1.0 ms");
        assertThatThrownBy(() -> sweep(new Replay())).hasMessage("scan has no configuration to try");
    }

    @Test
    void aCompilerCrashIsNotMistakenForARejection() {
        Replay replay = new Replay() {
            @Override
            public Integer prepare(Map<String, Integer> configuration) {
                throw new IllegalStateException("no layout\nfor this tile");
            }
        }.with(16, 1.0);
        assertThatThrownBy(() -> sweep(replay))
                .hasMessage("tuning scan failed at {BM=16}: no layout")
                .hasCauseInstanceOf(IllegalStateException.class);
    }

    @Test
    void stopsTryingWhenTheBudgetIsSpent() {
        Replay replay = new Replay().with(16, 2.0).with(32, 1.0).with(64, 0.5);
        SweepResult result = sweep(replay, SweepOptions.FULL.withBudget(Duration.ofSeconds(5)));

        assertThat(result.trials()).map(Trial::status).containsExactly(TIMED, FINALIST, SKIPPED);
        assertThat(result.winner().samples()).hasSize(3);
        assertThat(result.complete()).isFalse();
        assertThat(replay.released).containsExactlyInAnyOrderElementsOf(replay.prepared);
    }

    @Test
    void aBudgetSpentOnTheDefaultStartsNoOtherCompile() {
        Replay replay = new Replay().with(16, 2.0).with(32, 1.0).with(64, 0.5);
        sweep(replay, SweepOptions.FULL.withBudget(Duration.ZERO));

        assertThat(replay.prepared).containsExactly(16);
    }

    @Test
    void evenNoBudgetFindsAConfigurationThatWorks() {
        Replay replay = new Replay().with(16, Double.NaN).with(32, 1.0).with(64, 0.5);
        assertThat(sweep(replay, SweepOptions.FULL.withBudget(Duration.ZERO)).trials())
                .map(Trial::status)
                .containsExactly(REJECTED, FINALIST, SKIPPED);
    }

    @Test
    void reportsEachConfigurationOnce() {
        List<String> heard = new ArrayList<>();
        sweep(
                new Replay().with(16, 1.0).with(32, Double.NaN),
                SweepOptions.FULL.withListener(
                        (trial, done, total) -> heard.add(done + "/" + total + " " + trial.status())));
        assertThat(heard).containsExactly("1/2 TIMED", "2/2 REJECTED");
    }

    @Test
    @Timeout(60)
    void compilesInParallelAndMeasuresOnTheCallersThread() {
        assumeTrue(Runtime.getRuntime().availableProcessors() > 1, "needs two cores");
        var bothCompiling = new Phaser(2);
        Thread caller = Thread.currentThread();
        Replay replay = new Replay() {
            @Override
            public Integer prepare(Map<String, Integer> configuration) {
                bothCompiling.arriveAndAwaitAdvance();
                return super.prepare(configuration);
            }

            @Override
            public double measure(Integer bm) {
                assertThat(Thread.currentThread()).isSameAs(caller);
                return super.measure(bm);
            }
        }.with(16, 1.0).with(32, 2.0);
        assertThat(sweep(replay).winner().configuration()).isEqualTo(bm(16));
    }

    @Property(tries = 100, seed = "1")
    void underOnePercentOfNoiseTheWinnerIsWithinThreeOfTheBest(
            @ForAll @Size(min = 1, max = 60) List<@IntRange(min = 100, max = 500) Integer> times, @ForAll long seed) {
        var random = new Random(seed);
        var replay = new Replay();
        for (int i = 0; i < times.size(); i++) {
            double time = times.get(i);
            replay.with(i, random.doubles(12, 0.99 * time, 1.01 * time).toArray());
        }
        double chosen = times.get(sweep(replay).winner().configuration().get("BM"));
        assertThat(chosen).isLessThanOrEqualTo(1.03 * Collections.min(times));
    }
}
