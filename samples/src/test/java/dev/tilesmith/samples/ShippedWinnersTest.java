package dev.tilesmith.samples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.autotune.Winner;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.plan.Binding;
import dev.tilesmith.plan.Plan;
import dev.tilesmith.runtime.StoredWinners;
import dev.tilesmith.samples.cases.Suite;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ShippedWinnersTest {
    @ParameterizedTest
    @ValueSource(strings = {"h100.jsonl", "more-winners.jsonl"})
    void noChangeToAKernelHasVoidedThem(String suite, @TempDir Path emptyFolder) {
        TuningCache cache = new TuningCache(emptyFolder);
        List<String> stale = Suite.read(Path.of("../benchmark", suite), _ -> {}).stream()
                .flatMap(line -> Problem.of(line.spec(), 0).passes().stream()
                        .filter(pass -> StoredWinners.of(cache, pass.program(), pass.binding())
                                .isEmpty())
                        .map(pass -> line.spec().name() + ": " + pass.name()))
                .toList();

        assertThat(stale)
                .as("passes to tune and export again, as docs/performance.md describes")
                .isEmpty();
    }

    @ParameterizedTest
    @MethodSource(ShortContract.SUBJECTS)
    void callsWithAndWithoutTheFinalStateHaveOneSearchSpace(Subject subject) {
        for (String passes : List.of("backward=false", "backward=true")) {
            Pass forward =
                    subject.problem(2, 64, 64, "B=1,T=1," + passes).passes().getFirst();
            assertThat(space(forward.program(), forward.binding().without(Set.of("ht"))))
                    .isEqualTo(space(forward.program(), forward.binding()));
        }
    }

    private static List<Map<String, Integer>> space(Program program, Binding binding) {
        return program.traceAll(binding.specialization()).stream()
                .map(Plan::configuration)
                .toList();
    }

    /** Most are tuned without it, and a winner that does not fit gives way to the default. */
    @ParameterizedTest
    @ValueSource(strings = {"h100.jsonl", "more-winners.jsonl"})
    void theyFitWithTheFinalState(String suite, @TempDir Path emptyFolder) {
        TuningCache cache = new TuningCache(emptyFolder);
        for (Suite.Line line : Suite.read(Path.of("../benchmark", suite), _ -> {})) {
            Pass forward = Problem.of(line.spec(), 0).passes().getFirst();
            for (Winner winner : StoredWinners.of(cache, forward.program(), forward.binding())) {
                Plan plan = forward.program().trace(forward.binding().specialization(), winner.configuration());
                assertThat(forward.fits(plan, Target.SM_90))
                        .as(line.spec().name())
                        .isTrue();
            }
        }
    }
}
