package dev.tilesmith.runtime.cuda;

/**
 * What a GPU is and has.
 *
 * @param capability the compute capability times ten: 90 for an H100
 * @param sharedBytes the most shared memory that one block can have
 */
public record GpuInfo(
        String name, int capability, int multiprocessors, int sharedBytes, int l2Bytes, long memoryBytes) {}
