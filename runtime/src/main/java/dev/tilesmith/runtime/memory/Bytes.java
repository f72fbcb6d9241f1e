package dev.tilesmith.runtime.memory;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;

/** Copies host memory. */
public final class Bytes {
    private Bytes() {}

    /**
     * Always takes the JVM's native copy. Without layouts, JDK 25 moves under 64 bytes in a Java loop, and once that
     * was compiled on a 16-core H100 host, rows of 48 bytes lost two of their six words.
     */
    public static void copy(MemorySegment source, long from, MemorySegment target, long to, long count) {
        MemorySegment.copy(source, JAVA_BYTE, from, target, JAVA_BYTE, to, count);
    }
}
