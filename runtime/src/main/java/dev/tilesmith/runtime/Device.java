package dev.tilesmith.runtime;

import dev.tilesmith.autotune.Lookup;
import dev.tilesmith.autotune.SweepOptions;
import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Binding;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.Stream.Ownership;
import dev.tilesmith.runtime.cuda.CubinCache;
import dev.tilesmith.runtime.cuda.Driver;
import dev.tilesmith.runtime.cuda.Gpu;
import dev.tilesmith.runtime.cuda.GpuInfo;
import dev.tilesmith.runtime.memory.Backend;
import dev.tilesmith.runtime.memory.HostBackend;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/**
 * A place where tensors live and programs run. Any number of threads may share one. Closing it frees its tensors and
 * kernels, so no thread may be using it then.
 */
public final class Device implements AutoCloseable {
    /** How a device runs programs. */
    public enum Kind {
        /** Compiled, on an NVIDIA GPU. */
        CUDA,
        /** By interpreting the tile IR on all cores. */
        CPU,
        /** By simulating the GPU's threads, which finds races and stray accesses. */
        SIM;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    private final Kind kind;
    private final String name;
    private final Backend backend;
    private final MemoryPool pool;
    private final Stream defaultStream;
    private final Counters counters = new Counters();
    private final Engine engine;
    private final Engine.Kernels kernels;
    private final Tuning tuning;
    private final Map<Program, ProgramRunner> runners = new WeakHashMap<>();
    private final AtomicBoolean closed = new AtomicBoolean();

    Device(Kind kind, String name, Backend backend, Function<Counters, Engine> engines, Path cache) {
        this.kind = kind;
        this.name = name;
        this.backend = backend;
        pool = new MemoryPool(backend);
        defaultStream = new Stream(this, backend, 0, Ownership.DEFAULT);
        engine = engines.apply(counters);
        kernels = engine.newKernels();
        tuning = new Tuning(engine, cache, counters);
    }

    /** The first GPU if there is one, else the CPU. A driver or GPU that fails is an error. */
    public static Device auto() {
        return gpuCount() > 0 ? cuda(0) : cpu();
    }

    /** The number of GPUs: 0 on a machine without a driver. */
    public static int gpuCount() {
        return Driver.deviceCount();
    }

    /** A GPU, with the caches in their usual folder. */
    public static Device cuda(int ordinal) {
        return cuda(ordinal, TuningCache.defaultFolder());
    }

    /** A GPU that keeps its tuning winners and cubins in {@code cache}. */
    public static Device cuda(int ordinal, Path cache) {
        TuningPolicy policy = TuningPolicy.parse(System.getenv("TILESMITH_TUNE"));
        Gpu gpu = new Gpu(ordinal);
        String name = "cuda:" + ordinal + " (" + gpu.info().name() + ")";
        CubinCache cubins = new CubinCache(cache);
        Device device = new Device(Kind.CUDA, name, gpu, c -> new CudaEngine(gpu, cubins, c), cache);
        device.setTuningPolicy(policy);
        return device;
    }

    public static Device cpu() {
        return host(Kind.CPU, HostEngine.interpreting());
    }

    /** The simulator of an H100. */
    public static Device sim() {
        return sim(Target.SM_90);
    }

    public static Device sim(Target target) {
        return host(Kind.SIM, HostEngine.simulating(target));
    }

    private static Device host(Kind kind, Engine engine) {
        Path cache = TuningCache.defaultFolder();
        return new Device(kind, kind.toString(), new HostBackend(), _ -> engine, cache);
    }

    public Kind kind() {
        return kind;
    }

    /** The GPU's model and limits, if this is one. */
    public Optional<GpuInfo> gpu() {
        return backend instanceof Gpu gpu ? Optional.of(gpu.info()) : Optional.empty();
    }

    /** A new contiguous tensor whose content is arbitrary. */
    public DeviceTensor allocate(DType dtype, long... shape) {
        requireStorable(dtype);
        return allocate(dtype, Layout.dense(shape), defaultStream);
    }

    /** A new contiguous tensor of zeros. */
    public DeviceTensor zeros(DType dtype, long... shape) {
        DeviceTensor tensor = allocate(dtype, shape);
        tensor.fillSpan((byte) 0, defaultStream);
        return tensor;
    }

    /**
     * A tensor over memory that someone else owns, such as PyTorch's. Closing it frees nothing. The memory must stay
     * valid, and work that others queue on it must be on the calls' stream or done.
     *
     * @param strides in elements
     */
    public DeviceTensor borrow(long address, DType dtype, long[] shape, long[] strides) {
        requireOpen();
        requireStorable(dtype);
        Layout layout = new Layout(shape.clone(), strides.clone());
        if (layout.elements() > 0 && (address == 0 || address % dtype.bytes() != 0)) {
            throw new InputException("0x%x is no address of %s elements: it must be a non-zero multiple of %s"
                    .formatted(address, dtype, dtype.bytes()));
        }
        Block block = new Block(address, layout.span() * dtype.bytes(), defaultStream);
        return new DeviceTensor(new Storage(this, block, false), dtype, layout, address);
    }

    /** Starts a call. What is traced and compiled belongs to the program object, so keep that. */
    public Call call(Program program) {
        return new Call(program, runner(program), defaultStream);
    }

    /** As {@link Call#winner()}, for a call on contiguous tensors that need not exist. */
    public Lookup winner(Program program, Binding binding) {
        return runner(program).lookup(program, Frame.of(program.signature(), binding, Map.of()));
    }

    /**
     * On a GPU, compiles the winner or near winner of a call on contiguous tensors that need not exist. It tunes and
     * launches nothing, so many threads can make many shapes ready at once.
     */
    public void precompile(Program program, Binding binding) {
        runner(program).precompile(program, Frame.of(program.signature(), binding, Map.of()));
    }

    private ProgramRunner runner(Program program) {
        requireOpen();
        synchronized (runners) {
            return runners.computeIfAbsent(program, p -> new ProgramRunner(p.signature(), kernels, tuning));
        }
    }

    /**
     * Times the calls that {@code work} makes on the default stream, after running it once untimed. On a GPU this is
     * GPU time from a flushed L2 cache, without host time; elsewhere, elapsed time. The work may be run more often than
     * {@code repeats}, and must not wait for the device.
     */
    public Timing time(int repeats, Runnable work) {
        try (Engine.Timer timer = engine.newTimer(defaultStream)) {
            work.run();
            return timer.repeat(repeats, work);
        }
    }

    /**
     * Runs {@code calls} once, and returns a graph that repeats them: every call, {@code copyFrom} and {@code zeros}
     * that this thread makes on this device meanwhile, in order, whatever its stream. They may tune, compile and
     * allocate, but not upload or download.
     */
    public Graph capture(Runnable calls) {
        requireOpen();
        return Recording.capture(this, calls);
    }

    /** Overrides {@code TILESMITH_TUNE}. Only a GPU is tuned. */
    public void setTuningPolicy(TuningPolicy policy) {
        tuning.setPolicy(policy);
        synchronized (runners) {
            runners.values().forEach(ProgramRunner::forgetChoices);
        }
    }

    /** Sets the budget, 5 seconds at first, and the listener of the sweeps that a miss starts. */
    public void setTuningOnMiss(SweepOptions options) {
        tuning.setOnMiss(options);
    }

    public Statistics statistics() {
        return counters.snapshot();
    }

    /** The stream of calls that name none. On a GPU it is CUDA's default stream. */
    public Stream defaultStream() {
        return defaultStream;
    }

    /** A new stream, whose work can overlap that of the others. */
    public Stream newStream() {
        requireOpen();
        return new Stream(this, backend, backend.createStream(), Ownership.OWNED);
    }

    /** A {@code CUstream} that someone else owns, and keeps alive until the result is closed. */
    public Stream borrowStream(long handle) {
        requireOpen();
        return handle == 0 ? defaultStream : new Stream(this, backend, handle, Ownership.BORROWED);
    }

    /** Waits for the work of every stream. */
    public void synchronize() {
        requireOpen();
        backend.synchronize();
    }

    public MemoryUsage memory() {
        return pool.usage();
    }

    /** Lowers {@link MemoryUsage#peakBytes} to what is in use now. */
    public void resetPeakMemory() {
        pool.resetPeak();
    }

    /** Gives the memory that is kept for reuse back to the driver or the system. */
    public void trim() {
        requireOpen();
        pool.trim();
    }

    /** Waits for queued work, reporting a fault in it, and frees everything. */
    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            try {
                backend.synchronize();
            } finally {
                kernels.close();
                backend.close();
            }
        }
    }

    @Override
    public String toString() {
        return name;
    }

    DeviceTensor allocate(DType dtype, Layout layout, Stream stream) {
        requireOpen();
        Block block = pool.take(layout.span() * dtype.bytes(), stream);
        return new DeviceTensor(new Storage(this, block, true), dtype, layout, block.address());
    }

    Engine engine() {
        return engine;
    }

    Backend backend() {
        return backend;
    }

    MemoryPool pool() {
        return pool;
    }

    boolean isOpen() {
        return !closed.get();
    }

    void requireOpen() {
        if (closed.get()) {
            throw new IllegalStateException("the device " + name + " is closed");
        }
    }

    private static void requireStorable(DType dtype) {
        if (dtype == DType.BOOL) {
            throw new InputException("tensors cannot hold bool: use i32");
        }
    }
}
