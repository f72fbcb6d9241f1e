package dev.tilesmith.runtime;

/**
 * The slow work that a {@link Device} has done, and what the caches have spared it.
 *
 * @param compiles kernels compiled by NVRTC
 * @param cubinHits kernels read from the disk cache
 * @param winnerHits configurations read from the tuning cache
 * @param sweeps searches for a configuration
 * @param samples timings taken by those searches
 */
public record Statistics(long compiles, long cubinHits, long winnerHits, long sweeps, long samples) {}
