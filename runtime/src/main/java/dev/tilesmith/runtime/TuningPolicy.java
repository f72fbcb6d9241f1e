package dev.tilesmith.runtime;

import dev.tilesmith.plan.InputException;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What a call on a GPU does when the cache has no winner for it. */
public enum TuningPolicy {
    /** Takes a near winner, or else tunes within a short budget and stores the winner. */
    MISS,
    /** Takes a near winner, or else the first configuration that fits. */
    NEVER,
    /** Throws a {@link DeviceException}. */
    FAIL;

    /** Reads the value of {@code TILESMITH_TUNE}, if it has one. */
    static TuningPolicy parse(@Nullable String setting) {
        if (setting == null || setting.isBlank()) {
            return MISS;
        }
        return Arrays.stream(values())
                .filter(policy -> policy.name().equals(setting.strip().toUpperCase(Locale.ROOT)))
                .findFirst()
                .orElseThrow(() ->
                        new InputException("TILESMITH_TUNE is '" + setting.strip() + "'; use miss, never or fail"));
    }
}
