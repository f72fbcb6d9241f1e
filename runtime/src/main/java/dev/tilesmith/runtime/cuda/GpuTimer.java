package dev.tilesmith.runtime.cuda;

/** Measures the GPU time of queued work, starting from a cold L2 cache and without host time. */
public final class GpuTimer implements AutoCloseable {
    private static final long LEAST_FLUSH_BYTES = 128L << 20;
    private static final int MOST_FLUSHES = 512;

    private final Gpu gpu;
    private final long stream;
    private final long flushAddress;
    private final Event start;
    private final Event end;
    private int flushes = 2;

    /** {@code flushAddress} names {@link #flushBytes} bytes that the timer may overwrite. */
    public GpuTimer(Gpu gpu, long stream, long flushAddress) {
        this.gpu = gpu;
        this.stream = stream;
        this.flushAddress = flushAddress;
        start = Event.forTiming(gpu);
        end = Event.forTiming(gpu);
    }

    /** How much memory must be written to push everything else out of the L2 cache. */
    public static long flushBytes(GpuInfo gpu) {
        return Math.max(LEAST_FLUSH_BYTES, 2L * gpu.l2Bytes());
    }

    /**
     * Times what {@code work} queues on the stream; it may be run more than once.
     *
     * <p>The flushes also keep the GPU busy while the host queues. A measurement counts only if the host was done
     * before the GPU reached the first event, for then the GPU never waited for the host. Otherwise it is taken again
     * behind more flushes.
     */
    public double millis(Runnable work) {
        while (true) {
            for (int i = 0; i < flushes; i++) {
                gpu.fill(flushAddress, flushBytes(gpu.info()), (byte) 0, stream);
            }
            start.record(stream);
            work.run();
            end.record(stream);
            boolean hostWasAhead = !start.isReached();
            double millis = end.millisSince(start);
            if (hostWasAhead) {
                flushes = Math.max(2, flushes - flushes / 4);
                return millis;
            }
            if (flushes == MOST_FLUSHES) {
                flushes = 2;
                return millis; // Launches block, as under a profiler: no lead is long enough.
            }
            flushes = Math.min(MOST_FLUSHES, flushes * 4);
        }
    }

    @Override
    public void close() {
        start.close();
        end.close();
    }
}
