package dev.tilesmith.autotune;

import static java.lang.System.Logger.Level.DEBUG;

import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Picks configurations for one platform, from the cache or by a sweep. Safe across threads. */
public final class Tuner {
    /** Sweeps take turns: each uses every core, and two at once would spoil each other's times. */
    private static final ReentrantLock SWEEPING = new ReentrantLock();

    private final TuningCache cache;
    private final Platform platform;

    public Tuner(TuningCache cache, Platform platform) {
        this.cache = cache;
        this.platform = platform;
    }

    /**
     * The stored winner if it is valid, else the winner of a sweep. Threads that miss on the same key share one sweep.
     *
     * @throws TuningException if a sweep was needed and found no winner
     */
    public Map<String, Integer> choose(TuningKey key, Tunable<?> tunable, SweepOptions options) {
        if (lookup(key, tunable) instanceof Lookup.Hit hit) {
            return hit.winner().configuration();
        }
        return inTurn(key, () -> switch (lookup(key, tunable)) {
            case Lookup.Hit hit -> hit.winner().configuration();
            case Lookup.Miss(String reason) -> {
                TuningCache.log().log(DEBUG, () -> "tuning " + key + ": " + reason);
                yield sweep(key, tunable, options, null).winner().configuration();
            }
        });
    }

    /**
     * Sweeps whatever the cache holds, and stores the winner. A sweep cut short by its budget does not displace the
     * valid winner of a complete one. Until a sweep is complete its trials are kept, for {@link SweepOptions#resuming}.
     *
     * @throws TuningException if there is no winner; none is then stored
     */
    public SweepResult sweep(TuningKey key, Tunable<?> tunable, SweepOptions options) {
        return inTurn(key, () -> {
            Journal journal = cache.journal(new Winner.Slot(key, platform), tunable);
            if (!options.resume()) {
                journal.delete();
            }
            SweepResult result = sweep(key, tunable, options, journal);
            if (result.complete()) {
                journal.delete();
            }
            return result;
        });
    }

    private SweepResult sweep(TuningKey key, Tunable<?> tunable, SweepOptions options, @Nullable Journal journal) {
        SweepResult result = new Sweep<>(key.program(), tunable, options, journal, System::nanoTime).run();
        if (result.complete() || !hasCompleteWinner(key, tunable)) {
            Trial best = result.winner();
            Signature signature = tunable.signature(best.configuration());
            cache.store(new Winner(key, platform, signature, best.configuration(), best.ms(), result.complete()));
        }
        return result;
    }

    private boolean hasCompleteWinner(TuningKey key, Tunable<?> tunable) {
        return lookup(key, tunable) instanceof Lookup.Hit hit && hit.winner().complete();
    }

    private Lookup lookup(TuningKey key, Tunable<?> tunable) {
        return cache.lookup(key, platform, tunable::signature);
    }

    private static <T> T inTurn(TuningKey key, Supplier<T> work) {
        try {
            SWEEPING.lockInterruptibly();
        } catch (InterruptedException e) {
            throw TuningException.interrupted(key.program(), e);
        }
        try {
            return work.get();
        } finally {
            SWEEPING.unlock();
        }
    }
}
