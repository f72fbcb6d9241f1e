package dev.tilesmith.autotune;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Prepares configurations in the background on all cores, and owns the results. */
final class Preparations<P> implements AutoCloseable {
    private final Tunable<P> tunable;
    private final ExecutorService pool = Executors.newFixedThreadPool(
            Runtime.getRuntime().availableProcessors(),
            Thread.ofPlatform().name("tilesmith-compile-", 1).daemon().factory());
    private final Queue<P> prepared = new ConcurrentLinkedQueue<>();
    private final Map<Map<String, Integer>, Future<P>> futures = new HashMap<>();

    Preparations(Tunable<P> tunable) {
        this.tunable = tunable;
    }

    /** Starts those that have not been started. */
    void start(List<Map<String, Integer>> configurations) {
        configurations.forEach(each -> futures.computeIfAbsent(each, _ -> pool.submit(() -> prepare(each))));
    }

    private P prepare(Map<String, Integer> configuration) {
        P candidate = tunable.prepare(configuration);
        prepared.add(candidate);
        return candidate;
    }

    /** Waits for one configuration, or prepares it now if it was not asked for, and throws what that threw. */
    P await(Map<String, Integer> configuration) throws InterruptedException {
        Future<P> future = futures.get(configuration);
        try {
            return future == null ? prepare(configuration) : future.get();
        } catch (ExecutionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        }
    }

    /** Starts no more, and waits for those under way: a native compiler cannot be interrupted. */
    void stop() {
        futures.values().forEach(future -> future.cancel(false));
        pool.close();
    }

    @Override
    public void close() {
        stop();
        RuntimeException failure = null;
        for (P candidate : prepared) {
            try {
                tunable.release(candidate);
            } catch (RuntimeException e) {
                failure = failure == null ? e : failure;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }
}
