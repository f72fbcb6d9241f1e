package dev.tilesmith.runtime;

import dev.tilesmith.autotune.Platform;
import dev.tilesmith.autotune.Winner;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.plan.Binding;
import dev.tilesmith.plan.Plan;
import java.util.Map;

/** Stands in for a sweep, in tests that have no GPU. */
public final class MadeUpWinners {
    private MadeUpWinners() {}

    /** What a sweep on {@code gpu} would store if {@code choices} won. */
    public static Winner of(Program program, Binding binding, String gpu, Map<String, Integer> choices) {
        Plan plan = program.trace(binding.complete(), choices);
        return new Winner(
                TuningKeys.of(program, Frame.of(program.signature(), binding, Map.of())),
                new Platform(gpu, "12.9"),
                Candidates.signatureOf(plan),
                plan.configuration(),
                1,
                true);
    }
}
