package dev.tilesmith.runtime.cuda;

import static java.nio.charset.StandardCharsets.UTF_8;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
import static jcuda.driver.CUresult.CUDA_ERROR_INVALID_CONTEXT;
import static jcuda.driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY;
import static jcuda.driver.CUresult.CUDA_SUCCESS;
import static jcuda.driver.CUstream_flags.CU_STREAM_NON_BLOCKING;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.DeviceException;
import dev.tilesmith.runtime.memory.Backend;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUstream;
import jcuda.driver.JCudaDriver;
import org.jspecify.annotations.Nullable;

/**
 * One GPU's primary context, which other CUDA libraries in the process share. Any thread may call any method. Streams
 * and device addresses are raw handles; stream 0 is CUDA's default stream.
 */
public final class Gpu implements Backend {
    private static final int OLDEST_CAPABILITY = 80;

    private final CUdevice device = new CUdevice();
    private final GpuInfo info;
    private final long context;
    private final Map<Long, CUdeviceptr> allocations = new ConcurrentHashMap<>();

    /** A kernel's fault surfaces in some later call, whose message should still name a suspect. */
    private volatile @Nullable String lastKernel;

    /** A driver call that returns its status. */
    @FunctionalInterface
    interface DriverCall {
        int status() throws Throwable;
    }

    public Gpu(int ordinal) {
        Driver.requireSupportedVersion();
        int count = Driver.deviceCount();
        if (count == 0) {
            throw new DeviceException(
                    "the CUDA driver sees no GPU: check CUDA_VISIBLE_DEVICES, or use the cpu back end");
        }
        if (ordinal < 0 || ordinal >= count) {
            throw new InputException("there is no GPU " + ordinal + ": choose 0 to " + (count - 1));
        }
        Driver.check(JCudaDriver.cuDeviceGet(device, ordinal), "opening GPU " + ordinal);
        info = describe(device);
        if (info.capability() < OLDEST_CAPABILITY) {
            throw new DeviceException("%s is sm_%s, and sm_80 or later is needed: use another GPU or the cpu back end"
                    .formatted(info.name(), info.capability()));
        }
        CUcontext primary = new CUcontext();
        Driver.check(JCudaDriver.cuDevicePrimaryCtxRetain(primary, device), "opening " + info.name());
        context = Driver.raw(primary);
    }

    private static GpuInfo describe(CUdevice device) {
        byte[] name = new byte[256];
        long[] memory = {0};
        Driver.check(JCudaDriver.cuDeviceGetName(name, name.length, device), "naming the GPU");
        Driver.check(JCudaDriver.cuDeviceTotalMem(memory, device), "sizing the GPU's memory");
        return new GpuInfo(
                MemorySegment.ofArray(name).getString(0, UTF_8),
                10 * attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
                        + attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
                attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
                attribute(device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
                memory[0]);
    }

    private static int attribute(CUdevice device, int which) {
        int[] value = {0};
        Driver.check(JCudaDriver.cuDeviceGetAttribute(value, which, device), "querying the GPU");
        return value[0];
    }

    public GpuInfo info() {
        return info;
    }

    /** The memory that no process has allocated. */
    public long freeBytes() {
        long[] free = {0};
        call("querying free memory", () -> JCudaDriver.cuMemGetInfo(free, new long[1]));
        return free[0];
    }

    @Override
    public OptionalLong allocate(long bytes) {
        CUdeviceptr pointer = new CUdeviceptr();
        int status = attempt(() -> JCudaDriver.cuMemAlloc(pointer, bytes));
        if (status == CUDA_ERROR_OUT_OF_MEMORY) {
            return OptionalLong.empty();
        }
        check(status, "allocating " + bytes + " bytes");
        long address = Driver.raw(pointer);
        allocations.put(address, pointer);
        return OptionalLong.of(address);
    }

    @Override
    public void free(long address) {
        CUdeviceptr pointer = allocations.remove(address);
        release(() -> JCudaDriver.cuMemFree(pointer));
    }

    @Override
    public long idleLimit() {
        return info.memoryBytes() / 4;
    }

    @Override
    public void upload(MemorySegment source, long target, long stream) {
        copy(RawCalls.UPLOAD, source.address(), target, source.byteSize(), stream);
        synchronize(stream);
    }

    @Override
    public void download(long source, MemorySegment target, long stream) {
        copy(RawCalls.DOWNLOAD, source, target.address(), target.byteSize(), stream);
        synchronize(stream);
    }

    @Override
    public void copy(long source, long target, long bytes, long stream) {
        copy(RawCalls.COPY, source, target, bytes, stream);
    }

    private void copy(MethodHandle direction, long source, long target, long bytes, long stream) {
        call("copying memory", () -> (int) direction.invokeExact(target, source, bytes, stream));
    }

    @Override
    public void fill(long target, long bytes, byte value, long stream) {
        call("filling memory", () -> (int) RawCalls.FILL.invokeExact(target, value, bytes, stream));
    }

    @Override
    public long createStream() {
        CUstream stream = new CUstream();
        call("creating a stream", () -> JCudaDriver.cuStreamCreate(stream, CU_STREAM_NON_BLOCKING));
        return Driver.raw(stream);
    }

    @Override
    public void destroyStream(long stream) {
        release(() -> (int) RawCalls.DESTROY_STREAM.invokeExact(stream));
    }

    @Override
    public void synchronize(long stream) {
        call("waiting for the GPU", () -> (int) RawCalls.SYNCHRONIZE.invokeExact(stream));
    }

    @Override
    public void synchronize() {
        CudaGraph.betweenCaptures(() -> call("waiting for the GPU", JCudaDriver::cuCtxSynchronize));
    }

    @Override
    public Replay capture(long stream, Runnable work) {
        return CudaGraph.capture(this, stream, work);
    }

    @Override
    public void order(long earlier, long later) {
        try (Event event = Event.forOrdering(this)) {
            event.record(earlier);
            event.holdBack(later);
        }
    }

    @Override
    public void close() {
        allocations.keySet().forEach(this::free);
        release(() -> JCudaDriver.cuDevicePrimaryCtxRelease(device));
    }

    void launched(String kernel) {
        lastKernel = kernel;
    }

    void call(String action, DriverCall call) {
        check(attempt(call), action);
    }

    /** After a fault every call fails; giving a resource back must not hide the first error. */
    void release(DriverCall call) {
        attempt(call);
    }

    void check(int status, String action) {
        if (status != CUDA_SUCCESS) {
            String kernel = lastKernel;
            throw Driver.failure(status, kernel == null ? action : action + "; the last kernel launched was " + kernel);
        }
    }

    /**
     * Makes the context current for each call, since a virtual thread changes carriers. It can even do so between the
     * two steps, if linking a call site blocks; hence the second try.
     */
    int attempt(DriverCall call) {
        int status = inContext(call);
        return status == CUDA_ERROR_INVALID_CONTEXT ? inContext(call) : status;
    }

    private int inContext(DriverCall call) {
        try {
            int status = (int) RawCalls.SET_CONTEXT.invokeExact(context);
            return status == CUDA_SUCCESS ? call.status() : status;
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError("native calls throw no checked exception", e);
        }
    }
}
