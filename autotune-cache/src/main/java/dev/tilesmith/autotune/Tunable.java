package dev.tilesmith.autotune;

import java.util.List;
import java.util.Map;

/**
 * A program as the tuner sees it: its configurations, and a way to build, check and time each.
 *
 * <p>{@link #prepare}, {@link #check} and {@link #measure} turn a configuration down by throwing
 * {@link RejectedException}, and the sweep goes on. Any other exception may mean that the device is unusable, so it
 * ends the sweep and nothing is stored.
 *
 * <p>Only {@link #prepare} may run on other threads. The rest runs on the thread that asked for the sweep, one call at
 * a time.
 *
 * @param <P> a configuration that is ready to run
 */
public interface Tunable<P> {
    /** The search space, default first, in the order to try it. Not called on a cache hit. */
    List<Map<String, Integer>> configurations();

    /** Identifies the program under one configuration. A cache hit calls nothing but this. */
    Signature signature(Map<String, Integer> configuration);

    /** Text that is equal for sweeps of one key whose times are comparable: the exact sizes, say. */
    default String workload() {
        return "";
    }

    /** Compiles a configuration. Called from many threads at once. */
    P prepare(Map<String, Integer> configuration);

    /**
     * Runs on scratch buffers and rejects a wrong result. First calls come in the order of {@link #configurations}, and
     * double as the warm-up; finalists are checked again after their timing.
     */
    void check(P candidate);

    /** Takes one sample of the run time, in milliseconds. */
    double measure(P candidate);

    /** Figures to report beside the time, such as registers and shared memory. */
    default Map<String, Integer> resources(P candidate) {
        return Map.of();
    }

    /** Called once for everything prepared, the winner included, however the sweep ends. */
    default void release(P candidate) {}
}
