package dev.tilesmith.autotune;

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
  private final ExecutorService pool =
      Executors.newFixedThreadPool(
          Runtime.getRuntime().availableProcessors(),
          Thread.ofPlatform().name("tilesmith-compile-", 1).daemon().factory());
  private final Queue<P> prepared = new ConcurrentLinkedQueue<>();
  private final List<Future<P>> futures;

  Preparations(Tunable<P> tunable, List<Map<String, Integer>> configurations) {
    this.tunable = tunable;
    futures = configurations.stream().map(each -> pool.submit(() -> prepare(each))).toList();
  }

  private P prepare(Map<String, Integer> configuration) {
    P candidate = tunable.prepare(configuration);
    prepared.add(candidate);
    return candidate;
  }

  /** Waits for one configuration, and throws what preparing it threw. */
  P await(int index) throws InterruptedException {
    try {
      return futures.get(index).get();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
    }
  }

  /** Starts no more, and waits for those under way: a native compiler cannot be interrupted. */
  void stop() {
    futures.forEach(future -> future.cancel(false));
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
