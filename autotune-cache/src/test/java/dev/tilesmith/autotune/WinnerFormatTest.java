package dev.tilesmith.autotune;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WinnerFormatTest {
    /** Format 1, which every later release must still read. */
    private static final String FORMAT_1 = """
      {
        "format": 1,
        "entries": [
          {
            "program": "scan",
            "key": {
              "D": 2048
            },
            "dtypes": {
              "x": "bf16",
              "g": "f32"
            },
            "winners": [
              {
                "shape_class": "long",
                "gpu": "NVIDIA H100 80GB HBM3",
                "nvrtc": "12.9",
                "fingerprint": "5d1c09ab",
                "search_space": "e07f4c21",
                "configuration": {
                  "num_warps": 4,
                  "BT": 64
                },
                "ms": 0.25,
                "complete": true
              }
            ]
          }
        ]
      }
      """;

    private static List<Winner> parse(String text) {
        return List.copyOf(WinnerFormat.parse("f.json", text.getBytes(UTF_8)).values());
    }

    private static String print(List<Winner> winners) {
        return new String(WinnerFormat.print("f.json", winners), UTF_8);
    }

    @Test
    void readsAndWritesFormatOne() {
        assertThat(parse(FORMAT_1))
                .containsExactly(new Winner(
                        new TuningKey("scan", Map.of("D", 2048), Map.of("x", "bf16", "g", "f32"), "long"),
                        new Platform("NVIDIA H100 80GB HBM3", "12.9"),
                        new Signature("5d1c09ab", "e07f4c21"),
                        Map.of("num_warps", 4, "BT", 64),
                        0.25,
                        true));
        assertThat(print(parse(FORMAT_1))).isEqualTo(FORMAT_1);
    }

    @Test
    void theManualShowsTheFormat() throws IOException {
        assertThat(Files.readString(Path.of("../docs/tuning.md"))).contains(FORMAT_1);
    }

    @Test
    void spacingMakesNoDifference() {
        assertThat(List.of(
                        FORMAT_1.replace("\n", "\r\n"),
                        FORMAT_1.replace("\n", " \n\n"),
                        FORMAT_1.replace("  ", "\t"),
                        FORMAT_1.replace("\n", ""),
                        "\uFEFF" + FORMAT_1))
                .allSatisfy(text -> assertThat(parse(text)).isEqualTo(parse(FORMAT_1)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
          "format": 1 | "format": 0   | line 2: there is no format 0
          "D": 2048   | "D": "2048"   | line 7: expected a whole number
          "D": 2048   | "D": 20.5     | line 7: expected a whole number
          "g"         | "x"           | line 11: not valid JSON: Duplicate Object property "x"
          "gpu"       | "GPU"         | line 16: unknown field "GPU"
          "12.9"      | null          | line 17: expected text
          "ms": 0.25, | ''            | line 14: the field "ms" is missing
          0.25        | 1e999         | line 24: expected a time
          0.25        | NaN           | line 24: not valid JSON
          "BT": 64    | "BT": 64,     | line 23: not valid JSON
          """)
    void anOddityIsNamedWithItsLine(String good, String bad, String message) {
        assertThatThrownBy(() -> parse(FORMAT_1.replace(good, bad)))
                .isInstanceOf(CacheException.Damaged.class)
                .hasMessageStartingWith("f.json, " + message)
                .hasMessageNotContaining("Feature");
    }

    @Test
    void refusesWhatIsNotOneDocumentOfDistinctWinners() {
        String entry = FORMAT_1.substring(FORMAT_1.indexOf('[') + 1, FORMAT_1.lastIndexOf(']'));
        assertThatThrownBy(() -> parse(FORMAT_1.replace(entry, entry + "," + entry)))
                .hasMessageContaining("a second winner");
        assertThatThrownBy(() -> parse(FORMAT_1 + FORMAT_1)).hasMessageContaining("line 31: more text");
        assertThatThrownBy(() -> parse(" \n")).hasMessageContaining("the file is empty");
        assertThatThrownBy(() -> parse("[".repeat(100_000))).isInstanceOf(CacheException.Damaged.class);
    }

    @Property(tries = 20, seed = "1")
    void theBytesDoNotDependOnTheOrderOfTuning(@ForAll long seed) {
        List<Winner> winners = new ArrayList<>();
        for (int i = 0; i < 24; i++) {
            var key = new TuningKey("p" + i % 2, Map.of("D", i / 2 % 2), Map.of("x", "t" + i / 4 % 2), "c" + i / 8);
            winners.add(new Winner(key, Replay.H100, Replay.SIGNATURE, Replay.bm(i), i, true));
        }
        String expected = print(winners);
        Collections.shuffle(winners, new Random(seed));
        assertThat(print(winners)).isEqualTo(expected);
    }

    @Property(tries = 200, seed = "1")
    void anyNameSurvives(@ForAll String name) {
        var key = new TuningKey(name, Map.of(name, 1), Map.of(name, name), name);
        var winner = new Winner(key, new Platform(name, name), Replay.SIGNATURE, Map.of(), 1, false);
        assertThat(parse(print(List.of(winner)))).containsExactly(winner);
    }

    @Property(tries = 2000, seed = "1")
    void aChangedByteIsReadOrRefusedInOneLine(@ForAll @IntRange(max = 9999) int at, @ForAll byte value) {
        byte[] bytes = FORMAT_1.getBytes(UTF_8);
        bytes[at % bytes.length] = value;
        try {
            assertThat(WinnerFormat.parse("f.json", bytes)).hasSize(1);
        } catch (CacheException e) {
            assertThat(e.getMessage()).startsWith("f.json").hasLineCount(1);
        }
    }
}
