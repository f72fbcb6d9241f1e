package dev.tilesmith.autotune;

import static dev.tilesmith.autotune.Replay.H100;
import static dev.tilesmith.autotune.Replay.bm;
import static dev.tilesmith.autotune.Replay.key;
import static dev.tilesmith.autotune.SweepOptions.FULL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TunerTest {
    @TempDir
    Path folder;

    /** Shares only the folder with earlier ones, as a new process would. */
    private Tuner newTuner() {
        return new Tuner(new TuningCache(folder), H100);
    }

    private static Replay program() {
        return new Replay().with(16, 2.0).with(32, 1.0);
    }

    @Test
    void aWarmStartSignsTheWinnerAndDoesNothingElse() {
        newTuner().choose(key(64), program(), FULL);
        List<Map<String, Integer>> signed = new ArrayList<>();
        Replay warm = new Replay() {
            @Override
            public List<Map<String, Integer>> configurations() {
                throw new AssertionError("the search space was listed");
            }

            @Override
            public Signature signature(Map<String, Integer> configuration) {
                signed.add(configuration);
                return SIGNATURE;
            }
        };
        assertThat(newTuner().choose(key(64), warm, FULL)).isEqualTo(bm(32));
        assertThat(signed).containsExactly(bm(32));
    }

    @Test
    void eachShapeClassHasItsOwnWinner() {
        var brief = new TuningKey("scan", key(64).values(), key(64).dtypes(), "short");
        newTuner().choose(key(64), program(), FULL);
        newTuner().choose(brief, program().with(16, 0.1), FULL);

        assertThat(newTuner().choose(key(64), new Replay(), FULL)).isEqualTo(bm(32));
        assertThat(newTuner().choose(brief, new Replay(), FULL)).isEqualTo(bm(16));
    }

    @Test
    void eightThreadsOnOneKeyShareOneSweep() throws Exception {
        Tuner tuner = newTuner();
        Replay replay = program();
        var start = new CyclicBarrier(8);
        Callable<Map<String, Integer>> call = () -> {
            start.await();
            return tuner.choose(key(64), replay, FULL);
        };
        try (var threads = Executors.newFixedThreadPool(8)) {
            assertThat(threads.invokeAll(Collections.nCopies(8, call)))
                    .map(Future::get)
                    .containsOnly(bm(32));
        }
        assertThat(replay.prepared).containsExactlyInAnyOrder(16, 32);
    }

    @Test
    void aFaultNamesKernelAndConfigurationAndLosesOnlyItsOwnSweep() {
        newTuner().choose(key(1), program(), FULL);
        Replay faulty = new Replay() {
            @Override
            public void check(Integer bm) {
                if (bm == 32) {
                    throw new IllegalStateException("CUDA_ERROR_ILLEGAL_ADDRESS");
                }
            }

            @Override
            public void release(Integer bm) {
                super.release(bm);
                throw new IllegalStateException("the context is lost");
            }
        }.with(16, 2.0).with(32, 1.0).with(64, 1.0);

        assertThatThrownBy(() -> newTuner().choose(key(2), faulty, FULL))
                .isInstanceOf(TuningException.class)
                .hasMessage("tuning scan failed at {BM=32}: CUDA_ERROR_ILLEGAL_ADDRESS");
        assertThat(faulty.measured).containsOnly(16);
        assertThat(faulty.released).containsExactlyInAnyOrderElementsOf(faulty.prepared);
        assertThat(new TuningCache(folder).list()).map(Winner::key).containsExactly(key(1));
    }

    @Test
    void aHurriedSweepIsMarkedAndNeverDisplacesAFullOne() {
        SweepOptions hurried = FULL.withBudget(Duration.ZERO);
        var cache = new TuningCache(folder);

        assertThat(newTuner().choose(key(64), program(), hurried)).isEqualTo(bm(16));
        assertThat(cache.list()).map(Winner::complete).containsExactly(false);

        newTuner().sweep(key(64), program(), FULL);
        newTuner().sweep(key(64), program(), hurried);
        assertThat(cache.list()).map(Winner::configuration).containsExactly(bm(32));
    }

    @Test
    void anInterruptEndsTheSweepAndStaysSet() {
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> newTuner().sweep(key(64), program(), FULL)).hasMessage("tuning scan was interrupted");
        assertThat(Thread.interrupted()).isTrue();
    }
}
