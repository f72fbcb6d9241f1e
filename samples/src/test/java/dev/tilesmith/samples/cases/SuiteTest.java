package dev.tilesmith.samples.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilesmith.plan.InputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SuiteTest {
    private static final String LINE =
            "{\"op\": \"hgrn\", \"B\": 2, \"T\": 8, \"D\": 4, \"best_ms\": 1.5, \"original_ms\": null}\n";

    @TempDir
    Path folder;

    @Test
    void lineEndsBlankLinesAndSpacingDoNotMatter() throws IOException {
        List<Suite.Line> clean = read(LINE + LINE);
        assertThat(clean).hasSize(2);
        assertThat(clean.getFirst().time("best_ms")).hasValue(1.5);
        assertThat(clean.getFirst().time("original_ms")).isEmpty();
        String untidy = "\ufeff\r\n  " + LINE.replace("\n", " \r\n\r\n")
                + LINE.replace(" ", "\t").strip();
        assertThat(read(untidy)).isEqualTo(clean);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
          {"op": "hgrn", "B": 2               | not JSON
          {"op": "hgrn", "B": 2, "B": 3}      | Duplicate
          {"op": "hgrn", "B": 2]              | not JSON: Unexpected close marker
          {"op": "hgrn", "key-bias": 1e39}    | must be a finite number
          {"op": "hgrn", "dtype": ["f32"]}    | must be one of
          nonsense                            | not JSON
          {"op": "hgrn", "best_ms": NaN}      | not JSON: Non-standard token 'NaN'
          [1, 2]                              | expected a JSON object
          {"B": 2}                            | the operator is not named
          {"op": "hgrn", "T": "8"}            | T is "8" but must be a whole number
          {"op": "hgrn", "backwards": false}  | no field 'backwards'
          {"op": "hgrn", "best_ms": "fast"}   | best_ms must be a positive number
          """)
    void anOddityGetsItsLineAndCause(String line, String cause) {
        assertThatThrownBy(() -> read(LINE + "\r\n" + line + "\n" + LINE))
                .isInstanceOf(InputException.class)
                .hasMessageContainingAll("suite.jsonl, line 3: ", cause)
                .hasMessageNotContaining("Feature");
    }

    @Test
    void refusesWhatIsEmptyMissingOrOverTheLimits() {
        assertThatThrownBy(() -> read("\n")).hasMessageContaining("has no cases");
        assertThatThrownBy(() -> Suite.read(folder.resolve("absent"), _ -> {})).hasMessageContaining("no such file");
        assertThatThrownBy(() -> read(LINE.repeat(Suite.MAX_CASES + 1))).hasMessageContaining("limit of 10000 cases");
        assertThatThrownBy(() -> read(" ".repeat(Suite.MAX_BYTES + 1))).hasMessageContaining("limit of 16 MiB");
    }

    @Test
    void refusesAFileThatIsNotText() throws IOException {
        Path file = Files.write(folder.resolve("binary"), new byte[] {0, 0, -1, -2});
        assertThatThrownBy(() -> Suite.read(file, _ -> {}))
                .isInstanceOf(InputException.class)
                .hasMessageContaining("line 1: not JSON");
    }

    private List<Suite.Line> read(String text) throws IOException {
        return Suite.read(Files.writeString(folder.resolve("suite.jsonl"), text), _ -> {});
    }
}
