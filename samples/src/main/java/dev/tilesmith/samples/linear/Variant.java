package dev.tilesmith.samples.linear;

import java.util.Locale;

/** Which terms of the recurrence an operator has. */
public enum Variant {
    /** Any of the gates {@code g}, {@code gk} and {@code gv}; no {@code a} and {@code b}. */
    GLA,
    /** {@code a} and {@code b}; no gate. */
    IPLR,
    /** {@code a}, {@code b} and the gate {@code gk}. */
    DPLR;

    boolean isLowRank() {
        return this != GLA;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
