package dev.tilesmith.runtime;

import java.util.concurrent.atomic.LongAdder;

/** The running totals behind {@link Statistics}. */
final class Counters {
    final LongAdder compiles = new LongAdder();
    final LongAdder cubinHits = new LongAdder();
    final LongAdder winnerHits = new LongAdder();
    final LongAdder sweeps = new LongAdder();
    final LongAdder samples = new LongAdder();

    Statistics snapshot() {
        return new Statistics(compiles.sum(), cubinHits.sum(), winnerHits.sum(), sweeps.sum(), samples.sum());
    }
}
