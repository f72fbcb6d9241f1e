package dev.tilesmith.dsl;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Plan;
import dev.tilesmith.plan.Specialization;
import dev.tilesmith.plan.Tunable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Walks a program's configurations by tracing it, since one choice may decide which others exist. */
final class SearchSpace {
    private final Program program;
    private final Specialization specialization;
    private String lastRefusal = "no plan has all of these tunables";

    SearchSpace(Program program, Specialization specialization) {
        this.program = program;
        this.specialization = specialization;
    }

    Plan first(Map<String, Integer> pinned) {
        return walk(pinned, 1).getFirst();
    }

    List<Plan> all(Map<String, Integer> pinned) {
        return walk(pinned, Integer.MAX_VALUE);
    }

    private List<Plan> walk(Map<String, Integer> pinned, int most) {
        List<Plan> plans = new ArrayList<>();
        Set<String> names = new LinkedHashSet<>();
        Optional<Map<String, Integer>> choices = Optional.of(pinned);
        while (choices.isPresent() && plans.size() < most) {
            PlanBuilder builder = new PlanBuilder(program.signature(), specialization, choices.get());
            try {
                builder.run(program::plan);
                if (builder.configuration().keySet().containsAll(pinned.keySet())) {
                    plans.add(builder.build());
                }
            } catch (PlanBuilder.Refusal refusal) {
                lastRefusal = String.valueOf(refusal.getMessage());
            }
            builder.tunables().forEach(tunable -> names.add(tunable.name()));
            choices = next(builder.tunables(), builder.configuration(), pinned);
        }
        if (plans.isEmpty()) {
            String subject =
                    pinned.isEmpty() ? "no configuration fits this call" : "configuration " + pinned + " does not fit";
            String reason = pinned.keySet().stream()
                    .filter(name -> !names.contains(name))
                    .findFirst()
                    .map(name -> "there is no tunable " + name + "; use " + names)
                    .orElse(lastRefusal);
            throw new InputException(program.signature().name() + ": " + subject + ": " + reason);
        }
        return plans;
    }

    /** Counts like an odometer: the last free tunable turns, and those after it start over. */
    private static Optional<Map<String, Integer>> next(
            List<Tunable> met, Map<String, Integer> taken, Map<String, Integer> pinned) {
        Map<String, Integer> choices = new LinkedHashMap<>(taken);
        for (Tunable tunable : met.reversed()) {
            int following = tunable.choices().indexOf(choices.remove(tunable.name())) + 1;
            if (!pinned.containsKey(tunable.name())
                    && following < tunable.choices().size()) {
                choices.put(tunable.name(), tunable.choices().get(following));
                choices.putAll(pinned);
                return Optional.of(choices);
            }
        }
        return Optional.empty();
    }
}
