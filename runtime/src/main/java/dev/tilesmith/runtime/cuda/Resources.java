package dev.tilesmith.runtime.cuda;

/**
 * What each thread of a compiled kernel needs.
 *
 * @param spillBytes the size of its local memory, which holds what did not fit in registers
 */
public record Resources(int registers, int spillBytes) {}
