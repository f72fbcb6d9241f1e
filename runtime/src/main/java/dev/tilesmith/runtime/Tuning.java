package dev.tilesmith.runtime;

import static java.lang.System.Logger.Level.WARNING;

import dev.tilesmith.autotune.Lookup;
import dev.tilesmith.autotune.Platform;
import dev.tilesmith.autotune.SweepOptions;
import dev.tilesmith.autotune.SweepResult;
import dev.tilesmith.autotune.Tuner;
import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.autotune.TuningKey;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Plan;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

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

  /** The configuration for a call; nothing stands for the default one. */
  Optional<Map<String, Integer>> choose(
      TuningKey key, Call call, Frame frame, Function<Map<String, Integer>, Plan> tracer) {
    Lookup lookup = cache.lookup(key, platform(), c -> Candidates.signatureOf(tracer.apply(c)));
    return switch (lookup) {
      case Lookup.Hit hit -> {
        counters.winnerHits.increment();
        yield Optional.of(hit.winner().configuration());
      }
      case Lookup.Miss _ when policy == TuningPolicy.NEVER -> Optional.empty();
      case Lookup.Miss _ when tracer.apply(Map.of()).tunables().isEmpty() -> Optional.empty();
      case Lookup.Miss(String reason) when policy == TuningPolicy.FAIL ->
          throw new DeviceException(
              "%s is not tuned (%s): run `tilesmith tune` for this shape, or set TILESMITH_TUNE=miss"
                  .formatted(key, reason));
      case Lookup.Miss _ -> tune(key, call, frame);
    };
  }

  private Optional<Map<String, Integer>> tune(TuningKey key, Call call, Frame frame) {
    try (Candidates candidates = new Candidates(engine, call, frame, counters)) {
      return Optional.of(new Tuner(cache, platform()).choose(key, candidates, onMiss));
    } catch (OutOfDeviceMemoryException e) {
      System.getLogger(Tuning.class.getPackageName())
          .log(WARNING, key.program() + " runs untuned, for want of memory for scratch outputs");
      return Optional.empty();
    }
  }

  SweepResult sweep(TuningKey key, Call call, Frame frame, SweepOptions options) {
    Tuner tuner = new Tuner(cache, platform());
    try (Candidates candidates = new Candidates(engine, call, frame, counters)) {
      return tuner.sweep(key, candidates, options);
    }
  }

  private Platform platform() {
    return engine
        .platform()
        .orElseThrow(() -> new InputException("only a GPU can be tuned: use the cuda back end"));
  }
}
