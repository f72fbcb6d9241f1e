package dev.tilesmith.cli;

import dev.tilesmith.autotune.SweepResult;
import dev.tilesmith.autotune.Trial;
import dev.tilesmith.autotune.Winner;
import java.util.Locale;
import java.util.Map;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** A sweep of one pass of one case. */
record Swept(String caseName, String program, String gpu, double seconds, SweepResult result) {
    String title() {
        return Text.oneLine(caseName) + ": " + program;
    }

    String effort() {
        return Text.count(result.trials().size(), "configuration") + " in " + Text.decimal(seconds, 1) + " s";
    }

    /** The trials are in the order tried, so the default is first. */
    ObjectNode json() {
        Trial best = result.winner();
        ObjectNode json = head(caseName, program, gpu, best.configuration(), best.ms(), result.complete());
        ArrayNode trials = json.put("seconds", Math.round(seconds * 1e3) / 1e3).putArray("trials");
        for (Trial trial : result.trials()) {
            ObjectNode entry = trials.addObject();
            trial.configuration().forEach(entry.putObject("configuration")::put);
            entry.put("status", trial.status().name().toLowerCase(Locale.ROOT));
            if (trial.samples().isEmpty()) {
                entry.put("reason", trial.reason());
            } else {
                ArrayNode samples = entry.put("ms", rounded(trial.ms())).putArray("samples");
                trial.samples().forEach(ms -> samples.add(rounded(ms)));
            }
            trial.resources().forEach(entry.putObject("resources")::put);
        }
        return json;
    }

    /** As {@link #json()}, for a pass that needed no sweep. */
    static ObjectNode json(String caseName, Winner stored) {
        return head(
                caseName,
                stored.key().program(),
                stored.platform().gpu(),
                stored.configuration(),
                stored.ms(),
                stored.complete());
    }

    private static ObjectNode head(
            String caseName, String program, String gpu, Map<String, Integer> winner, double ms, boolean complete) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        json.put("case", caseName).put("program", program).put("gpu", gpu);
        winner.forEach(json.putObject("winner")::put);
        return json.put("ms", rounded(ms)).put("complete", complete);
    }

    /** To the nanosecond. */
    private static double rounded(double ms) {
        return Math.round(ms * 1e6) / 1e6;
    }
}
