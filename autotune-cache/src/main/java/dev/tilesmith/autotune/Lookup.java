package dev.tilesmith.autotune;

/** The cache's answer for one key. */
public sealed interface Lookup {
    /** A valid winner, which came from the class path if {@code shipped}. */
    record Hit(Winner winner, boolean shipped) implements Lookup {}

    /** No valid winner, and why not, in words for the user. */
    record Miss(String reason) implements Lookup {}
}
