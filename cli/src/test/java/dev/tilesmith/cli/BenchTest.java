package dev.tilesmith.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tilesmith.samples.Problem;
import dev.tilesmith.samples.cases.Suite;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BenchTest {
    private static final String SUITE = """
      {"name": "a", "op": "hgrn", "B": 1, "T": 1000, "D": 1000, "backward": false, "best_ms": 2, "target_ms": 0.5}
      {"name": "b", "op": "hgrn", "B": 1, "T": 1000, "D": 1000, "backward": false, "best_ms": 16}
      {"name": "c", "op": "matmul", "M": 1000, "N": 1000, "K": 1000}
      {"name": "small", "op": "hgrn", "B": 1, "T": 32, "D": 16, "best_peer": "another", "best_ms": 1}
      """;

    @TempDir
    Path folder;

    @Test
    void ratesRatiosAndMeansFollowFromTheTimes() throws IOException {
        List<Selection.Chosen> cases = read(suite()).subList(0, 3);
        StringWriter out = new StringWriter();
        BenchTable table = new BenchTable(cases, new PrintWriter(out));
        double[] times = {1, 2, 0.5};
        for (int i = 0; i < times.length; i++) {
            table.add(cases.get(i), new Measurement(times[i], Map.of("p", Map.of("BD", 64)), 2048, 3 << 20, Map.of()));
        }
        table.finish();
        assertThat(out.toString().replaceAll(" +", " ").lines())
                .contains(
                        "case ms GB/s TFLOP/s peer/ours ours/target workspace peak configuration",
                        "a 1.0000 6.0 - 2.00 2.00 2.0 KiB 3.0 MiB BD=64",
                        "b 2.0000 3.0 - 8.00 - 2.0 KiB 3.0 MiB BD=64",
                        "c 0.5000 12.0 4.0 - - 2.0 KiB 3.0 MiB BD=64",
                        "hgrn forward 2 4.00 2.00");
    }

    @Test
    void theOutputKeepsEachCasesFieldsAndIsASuiteItself() throws IOException {
        Path suite = suite(), output = folder.resolve("times.jsonl");
        assertThat(Outcome.of(
                                "bench --backend cpu --only small --kernels --repeats 1 --suite",
                                suite,
                                "--output",
                                output)
                        .done())
                .contains("ms in hgrn_forward", "ms in hgrn_backward");
        Suite.Line line = read(output).getFirst().line();
        assertThat(line.spec()).isEqualTo(read(suite).getLast().line().spec());
        assertThat(line.fields().get("best_peer").asText()).isEqualTo("another");
        assertThat(line.fields().get("ms").isNumber()).isTrue();
        assertThat(line.fields().get("peak_bytes").asLong()).as("o, dx and dg").isGreaterThanOrEqualTo(3 * 32 * 16 * 2);
        Outcome.of("bench --suite", suite, "--output", suite).refused("would replace the input");
        Outcome.of("bench gla --suite", suite).refused("no case");
    }

    @Test
    void onlyACaseWithStateIsTimedWithItsFinalState() throws IOException {
        Path output = folder.resolve("times.jsonl");
        for (boolean state : new boolean[] {false, true}) {
            Outcome.of(
                            "bench hgrn --backend cpu --shape B=16,T=1,D=64,backward=false,state=" + state,
                            "--output",
                            output)
                    .done();
            assertThat(read(output).getFirst().line().fields().get("peak_bytes").asLong())
                    .isEqualTo(16 * 64 * (state ? 2 + 4 : 2));
        }
    }

    @Test
    void everyLineOfTheH100SuiteIsValidAndOurByteCountsGiveItsFloors() {
        List<Selection.Chosen> cases = read(Path.of("../benchmark/h100.jsonl"));
        assertThat(cases).hasSize(83);
        assertThat(cases)
                .filteredOn(each -> each.name().startsWith("hgrn"))
                .isNotEmpty()
                .allSatisfy(each -> assertThat(each.problem().leastBytes() / 3.02e9)
                        .isCloseTo(each.line().time("floor_ms").orElseThrow(), within(2e-4)));
    }

    @Test
    void everyLineOfTheUntunedSuiteIsValid() {
        assertThat(read(Path.of("../benchmark/untuned.jsonl")))
                .anyMatch(each -> each.line().spec().sliced());
    }

    private Path suite() throws IOException {
        return Files.writeString(folder.resolve("suite.jsonl"), SUITE);
    }

    private static List<Selection.Chosen> read(Path file) {
        return Suite.read(file, _ -> {}).stream()
                .map(line -> new Selection.Chosen(line, Problem.of(line.spec(), 0)))
                .toList();
    }
}
