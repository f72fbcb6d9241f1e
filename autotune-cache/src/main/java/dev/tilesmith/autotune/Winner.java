package dev.tilesmith.autotune;

import java.util.Map;

/**
 * The stored result of a sweep.
 *
 * @param ms the winner's time, on the shape that was swept
 * @param complete false if a time budget left some configurations untried
 */
public record Winner(
        TuningKey key,
        Platform platform,
        Signature signature,
        Map<String, Integer> configuration,
        double ms,
        boolean complete) {
    public Winner {
        configuration = Maps.orderedCopy(configuration);
        if (!Trial.isTime(ms)) {
            throw new IllegalArgumentException("a winner's time must be finite and not negative: " + ms);
        }
    }

    /** A cache holds one winner for each slot. */
    record Slot(TuningKey key, Platform platform) {}

    Slot slot() {
        return new Slot(key, platform);
    }
}
