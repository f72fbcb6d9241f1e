package dev.tilesmith.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.autotune.Platform;
import dev.tilesmith.autotune.Signature;
import dev.tilesmith.autotune.SweepOptions;
import dev.tilesmith.autotune.SweepResult;
import dev.tilesmith.autotune.Trial;
import dev.tilesmith.autotune.Trial.Status;
import dev.tilesmith.autotune.Tunable;
import dev.tilesmith.autotune.Tuner;
import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.autotune.TuningKey;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Replays timings that were recorded on an H100 through the tuner, and reports on that sweep. */
class SweepPageTest {
    private final Map<Map<String, Integer>, JsonNode> recorded = new LinkedHashMap<>();
    private Swept swept;

    private final class Replay implements Tunable<JsonNode> {
        private int played;

        @Override
        public List<Map<String, Integer>> configurations() {
            return List.copyOf(recorded.keySet());
        }

        @Override
        public Signature signature(Map<String, Integer> configuration) {
            return new Signature("", "");
        }

        @Override
        public JsonNode prepare(Map<String, Integer> configuration) {
            return recorded.get(configuration);
        }

        @Override
        public void check(JsonNode trial) {}

        @Override
        public double measure(JsonNode trial) {
            return trial.get("samples")
                    .get(played++ % trial.get("samples").size())
                    .doubleValue();
        }

        @Override
        public Map<String, Integer> resources(JsonNode trial) {
            return integers(trial.path("resources"));
        }
    }

    private static Map<String, Integer> integers(JsonNode object) {
        Map<String, Integer> values = new LinkedHashMap<>();
        object.properties()
                .forEach(field -> values.put(field.getKey(), field.getValue().intValue()));
        return values;
    }

    @BeforeEach
    void replay(@TempDir Path cache) throws IOException {
        try (InputStream in = getClass().getResourceAsStream("recorded-sweep.json")) {
            JsonNode json = new JsonMapper().readTree(in);
            json.get("trials").forEach(trial -> recorded.put(integers(trial.get("configuration")), trial));
            String program = json.get("program").asString(),
                    gpu = json.get("gpu").asString();
            SweepResult result = new Tuner(new TuningCache(cache), new Platform(gpu, "12.9"))
                    .sweep(new TuningKey(program, Map.of(), Map.of(), ""), new Replay(), SweepOptions.FULL);
            swept = new Swept(json.get("case").asString(), program, gpu, 0, result);
        }
    }

    @Test
    void theJsonHasEveryTrialAndAWinnerWithinThreePercentOfTheBest() throws IOException {
        JsonNode json = new JsonMapper().readTree(swept.json().toString());
        assertThat(json.get("trials").valueStream().map(trial -> integers(trial.get("configuration"))))
                .containsExactlyElementsOf(recorded.keySet());
        double best = recorded.values().stream()
                .flatMap(trial -> trial.get("samples").valueStream())
                .mapToDouble(JsonNode::doubleValue)
                .min()
                .orElseThrow();
        assertThat(json.get("ms").doubleValue()).isBetween(best, 1.03 * best);
        assertThat(integers(json.get("winner")))
                .isEqualTo(swept.result().winner().configuration());
    }

    @Test
    void eachTunableHasAPlotOnWhichFasterIsLower() throws IOException {
        String page = SweepPage.of(List.of(swept), 10);
        Files.writeString(Path.of("target", "recorded-sweep.html"), page); // To be looked at.
        List<MatchResult> plots = find("(?s)<svg .*?time against (\\w+).*?</svg>", page);
        assertThat(plots.stream().map(plot -> plot.group(1)))
                .containsExactlyInAnyOrderElementsOf(recorded.keySet().stream()
                        .flatMap(each -> each.keySet().stream())
                        .distinct()
                        .toList());
        for (MatchResult plot : plots) {
            assertThat(find("cy='([\\d.]+)'><title>rank \\d+: ([\\d.]+) ms", plot.group()).stream()
                            .map(dot -> List.of(Double.valueOf(dot.group(2)), -Double.parseDouble(dot.group(1))))
                            .sorted(Comparator.<List<Double>, Double>comparing(List::getFirst)
                                    .thenComparing(List::getLast))
                            .map(List::getLast)
                            .toList())
                    .hasSize((int) recorded.keySet().stream()
                            .filter(each -> each.containsKey(plot.group(1)))
                            .count())
                    .isSorted();
        }
        assertThat(find("<tr><td>", page)).hasSameSizeAs(recorded.keySet());
        assertThat(page).doesNotContain("http", "src=", "href=", "<script", "NaN");
    }

    @Test
    void usersTextStaysText() {
        String text = "</td><b a=\"'>&%s";
        SweepResult result = new SweepResult(List.of(
                new Trial(Map.of(text, 1), Status.REJECTED, List.of(), Map.of(), text),
                new Trial(Map.of(text, 2), Status.FINALIST, List.of(0.0), Map.of(), ""),
                new Trial(Map.of(text, 3), Status.SKIPPED, List.of(), Map.of(), "")));
        assertThat(SweepPage.of(List.of(new Swept(text, text, text, 1, result)), 10))
                .contains("&lt;/td&gt;&lt;b a=&quot;'&gt;&amp;%s", "1 rejected", "1 skipped")
                .doesNotContain("<b ", "a=\"", "NaN", "Infinity");
    }

    private static List<MatchResult> find(String pattern, String text) {
        return Pattern.compile(pattern).matcher(text).results().toList();
    }
}
