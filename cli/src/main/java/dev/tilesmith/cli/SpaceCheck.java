package dev.tilesmith.cli;

import dev.tilesmith.dsl.Program;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.Configuration;
import dev.tilesmith.runtime.DeviceException;
import dev.tilesmith.runtime.Tensors;
import dev.tilesmith.samples.Job;
import dev.tilesmith.samples.reference.Array;
import dev.tilesmith.samples.reference.Deviation;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Checks every configuration of each pass against the reference. The other pass runs too, in its first configuration,
 * so that what forward saves is checked as well.
 */
final class SpaceCheck {
    private final Job job;
    private final ConfigOption filter;
    private final PrintWriter out;
    private final Map<Program, List<Configuration>> spaces = new LinkedHashMap<>();
    private final List<String> lines = new ArrayList<>();

    SpaceCheck(Job job, ConfigOption filter, PrintWriter out) {
        this.job = job;
        this.filter = filter;
        this.out = out;
    }

    /** Prints the outcome, and returns whether all were right. */
    boolean run(String title) {
        job.runOnCopies((program, call) -> {
                    var forced = filter.forced(job.sample(), program)
                            .orElse(Map.of())
                            .entrySet();
                    spaces.put(
                            program,
                            call.buildAll().stream()
                                    .filter(each -> each.choices().entrySet().containsAll(forced))
                                    .toList());
                    return call.configuration(first(program)).run();
                })
                .close();
        Map<String, Array> expected = job.expected();
        boolean right = true;
        for (Program program : spaces.keySet()) {
            right &= check(program, expected);
        }
        out.println(title + ": " + (right ? "ok" : "WRONG"));
        lines.forEach(line -> out.println("  " + line));
        return right;
    }

    private boolean check(Program program, Map<String, Array> expected) {
        String name = program.signature().name();
        List<Map<String, Integer>> fitting = fitting(program);
        List<Deviation> passing = new ArrayList<>();
        int wrong = 0;
        for (Map<String, Integer> choices : fitting) {
            try (Tensors results =
                    job.runOnCopies((pass, call) -> call.configuration(pass.equals(program) ? choices : first(pass))
                            .poisoned()
                            .run())) {
                List<Deviation> deviations = job.compare(results, expected);

                if (deviations.stream().allMatch(Deviation::passes)) {
                    passing.addAll(deviations);
                } else {
                    wrong++;
                    lines.add(name + " " + Text.pairs(choices) + ": " + Text.list(deviations));
                }
            } catch (DeviceException e) {
                if (job.device().gpu().isPresent()) { // After a fault, a GPU runs nothing more.
                    throw new DeviceException(name + " " + Text.pairs(choices) + ": " + e.getMessage(), e);
                }
                wrong++;
                lines.add(name + " " + Text.pairs(choices) + ": " + e.getMessage());
            }
        }
        String worst = passing.stream()
                .filter(each -> each.tolerance() > 0)
                .max(Comparator.comparingDouble(each -> each.error() / each.tolerance()))
                .map(each -> "; nearest to its tolerance: " + each)
                .orElse("");
        lines.add("%s: %s right, %s wrong, %s do not fit%s"
                .formatted(name, fitting.size() - wrong, wrong, space(program).size() - fitting.size(), worst));
        return wrong == 0;
    }

    private List<Configuration> space(Program program) {
        return Objects.requireNonNull(spaces.get(program));
    }

    private List<Map<String, Integer>> fitting(Program program) {
        return space(program).stream()
                .filter(each -> each.misfit().isEmpty())
                .map(Configuration::choices)
                .toList();
    }

    private Map<String, Integer> first(Program program) {
        return fitting(program).stream()
                .findFirst()
                .orElseThrow(
                        () -> new InputException(
                                program.signature().name()
                                        + " has no configuration that fits the device and --config; 'tilesmith list' shows its tunables"));
    }
}
