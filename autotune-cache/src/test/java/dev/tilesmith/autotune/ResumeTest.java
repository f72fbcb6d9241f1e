package dev.tilesmith.autotune;

import static dev.tilesmith.autotune.Replay.H100;
import static dev.tilesmith.autotune.Replay.bm;
import static dev.tilesmith.autotune.Replay.key;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ResumeTest {
    private static final SweepOptions RESUME = SweepOptions.FULL.resuming();

    @TempDir
    Path folder;

    /** BM=2 is the fastest, and BM=3 is wrong. */
    private static class Space extends Replay {
        Space() {
            with(1, 4).with(2, 1).with(3, 0.5).with(4, 2).with(5, 3).with(6, 2.5);
        }

        @Override
        public void check(Integer bm) {
            super.check(bm);
            if (bm == 3) {
                throw new RejectedException("wrong");
            }
        }
    }

    /** Dies without any clean-up while it times BM=5. */
    static final class Killed extends Space {
        static void main(String[] args) {
            sweep(Path.of(args[0]), new Killed(), SweepOptions.FULL);
        }

        @Override
        public double measure(Integer bm) {
            if (bm == 5) {
                Runtime.getRuntime().halt(137);
            }
            return super.measure(bm);
        }
    }

    private static SweepResult sweep(Path folder, Replay replay, SweepOptions options) {
        return new Tuner(new TuningCache(folder), H100).sweep(key(64), replay, options);
    }

    private void sweepUpToTheFifth() {
        Replay faulting = new Space() {
            @Override
            public double measure(Integer bm) {
                if (bm == 5) {
                    throw new IllegalStateException("illegal address");
                }
                return super.measure(bm);
            }
        };
        assertThatThrownBy(() -> sweep(folder, faulting, SweepOptions.FULL)).isInstanceOf(TuningException.class);
    }

    @Test
    void aKilledSweepKeepsWhatItFinished() throws Exception {
        assertThat(SharedFolderTest.start(Killed.class, folder.toString()).waitFor())
                .isEqualTo(137);
        Replay second = new Space();
        SweepResult result = sweep(folder, second, RESUME);
        assertThat(result).isEqualTo(sweep(folder, new Space(), SweepOptions.FULL));
        assertThat(second.prepared)
                .as("the reference, the finalist and the untried")
                .containsExactlyInAnyOrder(1, 2, 5, 6);
        assertThat(second.checked).startsWith(1);
        assertThat(second.measured).containsOnly(2, 5, 6);
        assertThat(second.released).containsExactlyInAnyOrderElementsOf(second.prepared);
        assertThat(folder.resolve("sweeps")).isEmptyDirectory();
    }

    @Test
    void shortBudgetsAddUpToACompleteSweep() {
        for (int run = 1; run <= 6; run++) {
            assertThat(sweep(folder, new Space(), RESUME.withBudget(Duration.ZERO))
                            .complete())
                    .isEqualTo(run == 6);
        }
        assertThat(new TuningCache(folder).list().getFirst())
                .returns(bm(2), Winner::configuration)
                .returns(true, Winner::complete);
    }

    @Test
    void aTornLineLosesOnlyItsOwnTrial() throws IOException {
        sweepUpToTheFifth();
        Path journal = folder.resolve("sweeps").toFile().listFiles()[0].toPath();
        String text = Files.readString(journal).replace("\n", "\r\n\r\n");
        Files.writeString(journal, text.substring(0, text.length() - 9));
        Replay second = new Space();
        sweep(folder, second, RESUME);
        assertThat(second.measured).containsOnly(2, 4, 5, 6);
    }

    @Test
    void timesOfAnotherKernelOrWorkloadAreNotTakenOver() {
        sweepUpToTheFifth();
        Replay larger = new Space() {
            @Override
            public String workload() {
                return "larger";
            }
        };
        Replay edited = new Space() {
            @Override
            public Signature signature(Map<String, Integer> configuration) {
                return new Signature("kernel-2", "space-1");
            }
        };
        for (Replay other : new Replay[] {larger, edited}) {
            sweep(folder, other, RESUME);
            assertThat(other.measured).containsOnly(1, 2, 4, 5, 6);
        }
    }

    @Test
    void aFreshSweepOrAClearedCacheStartsOver() {
        sweepUpToTheFifth();
        new TuningCache(folder).clear();
        assertThat(folder.resolve("sweeps")).isEmptyDirectory();
        sweepUpToTheFifth();
        Replay fresh = new Space();
        sweep(folder, fresh, SweepOptions.FULL);
        assertThat(fresh.measured).containsOnly(1, 2, 4, 5, 6);
    }
}
