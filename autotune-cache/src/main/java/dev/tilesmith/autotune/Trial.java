package dev.tilesmith.autotune;

import java.util.Collections;
import java.util.List;
import java.util.Map;

/**
 * What a sweep learned about one configuration.
 *
 * @param samples run times in milliseconds; of a finalist, those of the final alone
 * @param resources as given by {@link Tunable#resources}
 * @param reason why it was rejected or skipped, else empty
 */
public record Trial(
        Map<String, Integer> configuration,
        Status status,
        List<Double> samples,
        Map<String, Integer> resources,
        String reason) {

    /** How far a configuration got, best first. */
    public enum Status {
        /** Among the fastest, so timed and checked again. */
        FINALIST,
        /** Right, and timed briefly. */
        TIMED,
        /** Did not compile, did not fit, or gave a wrong result. */
        REJECTED,
        /** Not tried within the time budget. */
        SKIPPED
    }

    public Trial {
        configuration = Maps.orderedCopy(configuration);
        samples = List.copyOf(samples);
        resources = Maps.orderedCopy(resources);
    }

    /** The median sample; infinite if there is none. */
    public double ms() {
        if (samples.isEmpty()) {
            return Double.POSITIVE_INFINITY;
        }
        List<Double> sorted = samples.stream().sorted().toList();
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }

    /** The slowest sample less the fastest, in milliseconds. */
    public double spread() {
        return samples.isEmpty() ? 0 : Collections.max(samples) - Collections.min(samples);
    }

    static boolean isTime(double ms) {
        return Double.isFinite(ms) && ms >= 0;
    }
}
