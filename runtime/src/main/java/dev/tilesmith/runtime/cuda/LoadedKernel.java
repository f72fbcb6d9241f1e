package dev.tilesmith.runtime.cuda;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static jcuda.driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES;
import static jcuda.driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
import static jcuda.driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
import static jcuda.driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_NUM_REGS;
import static jcuda.driver.CUresult.CUDA_SUCCESS;

import dev.tilesmith.runtime.DeviceException;
import dev.tilesmith.runtime.UnfitException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import jcuda.driver.CUfunction;
import jcuda.driver.CUmodule;
import jcuda.driver.JCudaDriver;

/** A kernel on a GPU. Its one parameter is a struct of 8-byte slots, passed by value. */
public final class LoadedKernel implements AutoCloseable {
    private static final int DEFAULT_SHARED_LIMIT = 48 << 10;

    private final Gpu gpu;
    private final String name;
    private final int threads;
    private final int sharedBytes;
    private final CUmodule module = new CUmodule();
    private final CUfunction function = new CUfunction();
    private final long handle;
    private final Resources resources;

    /** Loads the function {@code name}, for blocks of this many threads and dynamic shared bytes. */
    public LoadedKernel(Gpu gpu, Cubin cubin, String name, int threads, int sharedBytes) {
        this.gpu = gpu;
        this.name = name;
        this.threads = threads;
        this.sharedBytes = sharedBytes;
        UnfitException.checkSharedMemory(name, sharedBytes, gpu.info().sharedBytes());
        String loading = "loading kernel " + name;
        gpu.call(loading, () -> JCudaDriver.cuModuleLoadData(module, cubin.image()));
        try {
            gpu.call(loading, () -> JCudaDriver.cuModuleGetFunction(function, module, name));
            resources =
                    new Resources(attribute(CU_FUNC_ATTRIBUTE_NUM_REGS), attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES));
            reserve();
        } catch (DeviceException e) {
            close();
            throw e;
        }
        handle = Driver.raw(function);
    }

    private void reserve() {
        int mostThreads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
        if (threads > mostThreads) {
            String need = "threads of " + attribute(CU_FUNC_ATTRIBUTE_NUM_REGS) + " registers";
            throw new UnfitException(name, need, threads, mostThreads);
        }
        if (sharedBytes > DEFAULT_SHARED_LIMIT) {
            gpu.call(
                    "reserving " + sharedBytes + " bytes of shared memory for kernel " + name,
                    () -> JCudaDriver.cuFuncSetAttribute(
                            function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, sharedBytes));
        }
    }

    private int attribute(int which) {
        int[] value = {0};
        gpu.call("querying " + name, () -> JCudaDriver.cuFuncGetAttribute(value, which, function));
        return value[0];
    }

    public Resources resources() {
        return resources;
    }

    public int sharedBytes() {
        return sharedBytes;
    }

    /** Queues a one-dimensional grid of 1 to 2^31 - 1 blocks. */
    public void launch(long blocks, long[] slots, long stream) {
        // The driver takes an array of pointers to parameters, and copies them before it returns.
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment buffer = arena.allocate(JAVA_LONG, slots.length + 2L);
            long parameters = buffer.address();
            buffer.set(JAVA_LONG, 0, parameters + Long.BYTES);
            MemorySegment.copy(slots, 0, buffer, JAVA_LONG, Long.BYTES, slots.length);
            int grid = Math.toIntExact(blocks);
            int status = gpu.attempt(() -> (int) RawCalls.LAUNCH.invokeExact(
                    handle, grid, 1, 1, threads, 1, 1, sharedBytes, stream, parameters, 0L));
            if (status != CUDA_SUCCESS) {
                gpu.check(
                        status,
                        "launching kernel %s with %s blocks, %s threads and %s of at most %s shared bytes"
                                .formatted(
                                        name,
                                        blocks,
                                        threads,
                                        sharedBytes,
                                        gpu.info().sharedBytes()));
            }
        }
        gpu.launched(name);
    }

    /** Unloads the kernel, which no queued work may use. */
    @Override
    public void close() {
        gpu.release(() -> JCudaDriver.cuModuleUnload(module));
    }
}
