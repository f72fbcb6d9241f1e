package dev.tilesmith.runtime;

/**
 * The memory that a {@link Device} holds, in the pool's rounded sizes.
 *
 * @param usedBytes held by open tensors and running calls
 * @param peakBytes the most that {@code usedBytes} has been
 * @param idleBytes kept for reuse
 * @param allocations how often the pool has asked the driver or the system for memory
 */
public record MemoryUsage(long usedBytes, long peakBytes, long idleBytes, long allocations) {}
