package dev.tilesmith.runtime.host;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** Spreads the blocks of a launch over all cores. */
public final class Grid {
    private Grid() {}

    /**
     * Runs each block on one of a few workers, and returns those. If several blocks fail, it throws for the lowest of
     * them, so that the message is the same on every run.
     *
     * @param inOrder whether one worker must take them in turn, as atomics and prints need if they are to give the same
     *     on every run
     */
    public static <W> List<W> run(long blocks, boolean inOrder, Supplier<W> newWorker, ObjLongConsumer<W> runBlock) {
        AtomicLong next = new AtomicLong();
        ConcurrentSkipListMap<Long, RuntimeException> failures = new ConcurrentSkipListMap<>();
        List<W> workers = LongStream.range(
                        0, Math.min(blocks, inOrder ? 1 : Runtime.getRuntime().availableProcessors()))
                .parallel()
                .mapToObj(_ -> {
                    W worker = newWorker.get();
                    for (long block = next.getAndIncrement(); block < blocks; block = next.getAndIncrement()) {
                        try {
                            runBlock.accept(worker, block);
                        } catch (RuntimeException failure) {
                            failures.put(block, failure);
                            next.set(blocks);
                        }
                    }
                    return worker;
                })
                .toList();
        Map.Entry<Long, RuntimeException> first = failures.firstEntry();
        if (first != null) {
            throw first.getValue();
        }
        return workers;
    }
}
