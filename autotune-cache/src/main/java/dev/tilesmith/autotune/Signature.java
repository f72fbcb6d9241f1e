package dev.tilesmith.autotune;

/**
 * What a winner was measured on. A change to either part voids it.
 *
 * @param fingerprint a digest of the program under the winning configuration
 * @param searchSpace a digest of the choices that it won against
 */
public record Signature(String fingerprint, String searchSpace) {}
