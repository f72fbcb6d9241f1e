package dev.tilesmith.runtime.cuda;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static jcuda.driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED;

import dev.tilesmith.runtime.memory.Backend;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** An executable CUDA graph. */
final class CudaGraph implements Backend.Replay {
    /** Waiting for a whole context while one of its streams is captured is an error for both. */
    private static final ReadWriteLock CAPTURING = new ReentrantReadWriteLock();

    /** Linked apart from {@link RawCalls}, so that only a process with graphs pays for it. */
    private static final class Calls {
        /** CUresult (CUstream, CUstreamCaptureMode). */
        static final MethodHandle BEGIN = RawCalls.link("cuStreamBeginCapture_v2", JAVA_LONG, JAVA_INT);

        /** CUresult (CUstream, CUgraph*). */
        static final MethodHandle END = RawCalls.link("cuStreamEndCapture", JAVA_LONG, JAVA_LONG);

        /** CUresult (CUgraphExec*, CUgraph, unsigned long long). */
        static final MethodHandle INSTANTIATE =
                RawCalls.link("cuGraphInstantiateWithFlags", JAVA_LONG, JAVA_LONG, JAVA_LONG);

        /** CUresult (CUgraphExec, CUstream). */
        static final MethodHandle LAUNCH = RawCalls.link("cuGraphLaunch", JAVA_LONG, JAVA_LONG);

        static final MethodHandle DESTROY = RawCalls.link("cuGraphDestroy", JAVA_LONG);
        static final MethodHandle DESTROY_EXECUTABLE = RawCalls.link("cuGraphExecDestroy", JAVA_LONG);
    }

    private final Gpu gpu;
    private final long handle;

    private CudaGraph(Gpu gpu, long handle) {
        this.gpu = gpu;
        this.handle = handle;
    }

    static CudaGraph capture(Gpu gpu, long stream, Runnable work) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment graph = arena.allocate(JAVA_LONG), executable = arena.allocate(JAVA_LONG);
            try {
                holding(CAPTURING.writeLock(), () -> record(gpu, stream, work, graph.address()));
                gpu.call("building a graph", () ->
                        (int) Calls.INSTANTIATE.invokeExact(executable.address(), graph.get(JAVA_LONG, 0), 0L));
                return new CudaGraph(gpu, executable.get(JAVA_LONG, 0));
            } finally {
                if (graph.get(JAVA_LONG, 0) != 0) {
                    gpu.release(() -> (int) Calls.DESTROY.invokeExact(graph.get(JAVA_LONG, 0)));
                }
            }
        }
    }

    /** Only a relaxed capture may end on another thread, as that of a virtual thread can. */
    private static void record(Gpu gpu, long stream, Runnable work, long graph) {
        String action = "capturing a graph";
        gpu.call(action, () -> (int) Calls.BEGIN.invokeExact(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
        int status;
        try {
            work.run();
        } finally {
            status = gpu.attempt(() -> (int) Calls.END.invokeExact(stream, graph));
        }
        gpu.check(status, action);
    }

    static void betweenCaptures(Runnable work) {
        holding(CAPTURING.readLock(), work);
    }

    private static void holding(Lock lock, Runnable work) {
        lock.lock();
        try {
            work.run();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void launch(long stream) {
        gpu.call("replaying a graph", () -> (int) Calls.LAUNCH.invokeExact(handle, stream));
        gpu.launched("part of a graph");
    }

    /** The driver frees a graph that is still running once it has finished. */
    @Override
    public void close() {
        gpu.release(() -> (int) Calls.DESTROY_EXECUTABLE.invokeExact(handle));
    }
}
