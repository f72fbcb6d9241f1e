package dev.tilesmith.runtime;

import java.util.List;

/** Repeated measurements of the same work, in milliseconds. */
public record Timing(List<Double> samples) {
    public Timing {
        samples = List.copyOf(samples);
    }

    public double mean() {
        return samples.stream().mapToDouble(sample -> sample).average().orElseThrow();
    }
}
