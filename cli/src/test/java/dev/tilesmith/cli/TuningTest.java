package dev.tilesmith.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.autotune.Platform;
import dev.tilesmith.autotune.Signature;
import dev.tilesmith.autotune.SweepResult;
import dev.tilesmith.autotune.Trial;
import dev.tilesmith.autotune.Trial.Status;
import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.autotune.TuningKey;
import dev.tilesmith.autotune.Winner;
import dev.tilesmith.runtime.NeedsGpu;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** These tests clear the cache, so they run only where the build has moved it aside. */
@EnabledIfEnvironmentVariable(named = "TILESMITH_CACHE", matches = ".*test-cache")
class TuningTest {
    @Test
    void aSweepIsRankedWithItsGainsAndRejections() {
        Map<String, Integer> resources = Map.of("registers", 40, "spillBytes", 0, "sharedBytes", 4096);
        SweepResult result = new SweepResult(List.of(
                new Trial(Map.of("BD", 64), Status.TIMED, List.of(3.0), resources, ""),
                new Trial(Map.of("BD", 32), Status.FINALIST, List.of(1.9, 2.0, 2.1), resources, ""),
                new Trial(Map.of("BD", 16), Status.REJECTED, List.of(), Map.of(), "o differs"),
                new Trial(Map.of("BD", 8), Status.SKIPPED, List.of(), Map.of(), "no time")));
        StringWriter out = new StringWriter();
        Ranking.print(result, 10, new PrintWriter(out));
        assertThat(out.toString().lines().map(line -> line.strip().replaceAll(" +", " ")))
                .containsExactly(
                        "rank ms spread gain registers spills shared configuration",
                        "1 2.0000 10.0% 1.50x 40 0 B 4.0 KiB BD=32",
                        "2 3.0000 - 1.00x 40 0 B 4.0 KiB BD=64",
                        "1 rejected",
                        "BD=16: o differs",
                        "1 skipped; --resume goes on with them");
    }

    @Test
    void winnersAreMergedListedShownAndCleared(@TempDir Path folder) throws IOException {
        TuningCache other = new TuningCache(folder);
        TuningKey key = new TuningKey("Mine.forward", Map.of("D", 64), Map.of("x", "bf16"), "short");
        other.store(new Winner(
                key, new Platform("Some GPU", "12.9"), new Signature("ab", "cd"), Map.of("BD", 32), 0.25, true));
        Outcome.of("cache clear").done();
        assertThat(Outcome.of("cache merge", other.file()).done()).contains("1 winner added");
        assertThat(Outcome.of("cache list").done())
                .containsPattern("Mine.forward +D=64 +short +Some GPU +tuned +0.2500 +BD=32");
        assertThat(Outcome.of("cache show mine").done()).contains("x=bf16", "Some GPU with NVRTC 12.9", "1 winner");

        Path resource = folder.resolve("resources").resolve(TuningCache.SHIPPED);
        assertThat(Outcome.of("cache export", resource).done()).contains("holds 1 winner");
        assertThat(resource).hasSameBinaryContentAs(other.file());
        assertThat(resource.getParent().toFile().list()).containsExactly("winners.json");

        Files.writeString(other.file(), "{\n\"format\": }");
        Outcome.of("cache merge", other.file()).refused("line 2");
        Outcome.of("cache export", other.file()).refused("line 2");
        Outcome.of("cache clear --cubins").done();
        assertThat(Outcome.of("cache list").done()).contains("Mine.forward");
        Outcome.of("cache clear").done();
        assertThat(Outcome.of("cache list").done()).doesNotContain("Mine.forward");
    }

    @Test
    @NeedsGpu
    void afterTuningARunTimesAndCompilesNothing() {
        assertThat(Outcome.of("tune vector-add --shape N=100000").done()).contains("rank");
        Outcome second = Outcome.of("run vector-add --shape N=100000 --check");
        assertThat(second.done()).contains(": ok");
        assertThat(second.err()).contains("compiled 0 kernels and ran 0 sweeps");
    }

    @Test
    void wrongOptionsAreRefusedBeforeAnyWork(@TempDir Path folder) {
        String tune = "tune vector-add --shape N=8";
        for (String shard : List.of("0/2", "3/2", "1", "1/0", "a/b", "1/99999999999")) {
            Outcome.of(tune + " --shard", shard).refused("I from 1 to N");
        }
        Outcome.of(tune + " --report", folder.resolve("absent/page.html")).refused("cannot write");
        Outcome.of(tune + " --gpu 0 --backend cpu").refused("--gpu");
        assertThat(Outcome.of(tune + " --shard 2/2")).isEqualTo(new Outcome(0, "", "shard 2/2 has no cases\n"));
    }

    @Test
    void shardsHoldEachCaseOnce() {
        List<Integer> cases = IntStream.range(0, 83).boxed().toList();
        for (int count : new int[] {1, 2, 8, 100}) {
            List<List<Integer>> shards = IntStream.rangeClosed(1, count)
                    .mapToObj(i -> Shard.parse(" " + i + " / " + count).of(cases))
                    .toList();
            assertThat(shards.stream().flatMap(List::stream)).containsExactlyElementsOf(cases);
            assertThat(shards).allSatisfy(shard -> assertThat(shard.size()).isBetween(83 / count, 83 / count + 1));
        }
    }

    @Test
    void progressIsABarOnATerminalAndOneLineElsewhere() {
        assertThat(progress(false).lines()).containsExactly("scan: 8 configurations to try");
        assertThat(progress(true))
                .contains("scan [##########          ] 4/8, best 2.0000 ms")
                .endsWith("\r\033[K")
                .doesNotContain("\n");
    }

    private static String progress(boolean terminal) {
        StringWriter err = new StringWriter();
        try (Progress progress = new Progress(new PrintWriter(err), "scan", terminal)) {
            for (int done = 1; done <= 8; done++) {
                progress.progress(new Trial(Map.of(), Status.TIMED, List.of(8.0 / done), Map.of(), ""), done, 8);
            }
        }
        return err.toString();
    }

    @Test
    @NeedsGpu
    void aSweepCutShortIsResumedReportedAndThenSkipped(@TempDir Path folder) {
        Outcome.of("cache clear").done();
        String tune = "tune vector-add --shape N=3000 --gpu 0 --json";
        assertThat(Outcome.of(tune + " --budget 0").done())
                .contains("\"complete\":false")
                .hasLineCount(1);
        Path page = folder.resolve("page.html");
        assertThat(Outcome.of(tune + " --resume --report", page).done()).contains("\"complete\":true", "trials");
        assertThat(page).content().contains("time against BLOCK");
        assertThat(Outcome.of(tune + " --resume").done()).contains("winner").doesNotContain("trials");
    }
}
