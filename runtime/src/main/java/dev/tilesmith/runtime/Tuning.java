package dev.tilesmith.runtime;

import static java.lang.System.Logger.Level.WARNING;

import dev.tilesmith.autotune.Lookup;
import dev.tilesmith.autotune.Platform;
import dev.tilesmith.autotune.SweepOptions;
import dev.tilesmith.autotune.SweepResult;
import dev.tilesmith.autotune.Tuner;
import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.autotune.TuningKey;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Plan;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/** One device's way to a configuration: the cache, and on a miss its policy. */
final class Tuning {
    private static final Duration BUDGET = Duration.ofSeconds(5);

    private final Engine engine;
    private final TuningCache cache;
    private final Counters counters;
    private volatile TuningPolicy policy = TuningPolicy.MISS;
    private volatile SweepOptions onMiss = SweepOptions.FULL.withBudget(BUDGET);

    Tuning(Engine engine, Path cacheFolder, Counters counters) {
        this.engine = engine;
        this.cache = new TuningCache(cacheFolder);
        this.counters = counters;
    }

    void setPolicy(TuningPolicy chosen) {
        policy = chosen;
    }

    void setOnMiss(SweepOptions options) {
        onMiss = options;
    }

    boolean isActive() {
        return engine.platform().isPresent();
    }

    /** One call's plans, which its runner remembers. */
    interface Plans {
        /** The plan that a winner is signed by, which has every optional output. */
        Plan trace(Map<String, Integer> choices);

        /** Builds a configuration, unless it is outside the search space or too large for the device. */
        boolean build(Map<String, Integer> configuration);
    }

    Lookup lookup(TuningKey key, Plans plans) {
        return cache.lookup(key, platform(), choices -> Candidates.signatureOf(plans.trace(choices)));
    }

    /** The configuration for a call. The empty one stands for the default. */
    Map<String, Integer> choose(TuningKey key, Call call, Frame frame, Plans plans) {
        return switch (lookup(key, plans)) {
            case Lookup.Hit hit
            when plans.build(hit.winner().configuration()) -> {
                counters.winnerHits.increment();
                yield hit.winner().configuration();
            }
            // A fingerprint leaves out the compiler, whose next release may need more shared memory.
            case Lookup.Hit _ -> untuned(key, "as its winner no longer fits: run `tilesmith tune`");
            case Lookup.Miss(String reason)
            when policy == TuningPolicy.FAIL -> {
                if (hasChoices(plans)) {
                    throw new DeviceException(
                            "%s is not tuned (%s): run `tilesmith tune` for this shape, or set TILESMITH_TUNE=miss"
                                    .formatted(key, reason));
                }
                yield Map.of();
            }
            case Lookup.Miss _ -> {
                Optional<Map<String, Integer>> near = near(key, call.program(), plans);
                if (near.isPresent()) {
                    counters.winnerHits.increment();
                    yield near.get();
                }
                yield policy == TuningPolicy.MISS && hasChoices(plans) ? tune(key, call, frame) : Map.of();
            }
        };
    }

    /** Builds the winner or near winner that {@link #choose} will find, if there is one. */
    void precompile(TuningKey key, Program program, Plans plans) {
        if (lookup(key, plans) instanceof Lookup.Hit hit) {
            plans.build(hit.winner().configuration());
        } else {
            near(key, program, plans);
        }
    }

    private Optional<Map<String, Integer>> near(TuningKey key, Program program, Plans plans) {
        return new NearWinners(program, key).among(cache.shipped(), platform(), plans::build);
    }

    private static boolean hasChoices(Plans plans) {
        return !plans.trace(Map.of()).tunables().isEmpty();
    }

    private Map<String, Integer> tune(TuningKey key, Call call, Frame frame) {
        try (Candidates candidates = new Candidates(engine, call, frame, counters)) {
            return new Tuner(cache, platform()).choose(key, candidates, onMiss);
        } catch (OutOfDeviceMemoryException e) {
            return untuned(key, "for want of memory for scratch outputs");
        }
    }

    private static Map<String, Integer> untuned(TuningKey key, String why) {
        System.getLogger(Tuning.class.getPackageName()).log(WARNING, key.program() + " runs untuned, " + why);
        return Map.of();
    }

    SweepResult sweep(TuningKey key, Call call, Frame frame, SweepOptions options) {
        Tuner tuner = new Tuner(cache, platform());
        try (Candidates candidates = new Candidates(engine, call, frame, counters)) {
            return tuner.sweep(key, candidates, options);
        }
    }

    private Platform platform() {
        return engine.platform()
                .orElseThrow(() -> new InputException("only a GPU can be tuned: use the cuda back end"));
    }
}
