package dev.tilesmith.runtime.sim;

import dev.tilesmith.ir.Location;

/** A line of the author's source, and what one core has counted for it. */
@SuppressWarnings("EnumOrdinal") // Counting is too frequent for a map of boxed numbers.
final class Line {
    private final Location at;
    private final int number;
    private final long[] counts = new long[Counter.values().length];

    Line(Location at, int number) {
        this.at = at;
        this.number = number;
    }

    Location at() {
        return at;
    }

    /** Its place among the lines of the kernel. */
    int number() {
        return number;
    }

    void add(Counter counter, long amount) {
        counts[counter.ordinal()] += amount;
    }

    long count(Counter counter) {
        return counts[counter.ordinal()];
    }
}
