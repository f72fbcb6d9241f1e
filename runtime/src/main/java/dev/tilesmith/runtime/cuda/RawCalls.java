package dev.tilesmith.runtime.cuda;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.invoke.MethodHandle;

/**
 * The driver functions that take a raw stream or address, which JCuda cannot wrap, and the launch, which is cheaper
 * this way. Pointers are passed as the 64-bit integers that they are.
 */
final class RawCalls {
    /** CUresult (CUcontext). */
    static final MethodHandle SET_CONTEXT = link("cuCtxSetCurrent", JAVA_LONG);

    /** CUresult (CUfunction, grid xyz, block xyz, shared bytes, CUstream, void**, void**). */
    static final MethodHandle LAUNCH = link(
            "cuLaunchKernel",
            JAVA_LONG,
            JAVA_INT,
            JAVA_INT,
            JAVA_INT,
            JAVA_INT,
            JAVA_INT,
            JAVA_INT,
            JAVA_INT,
            JAVA_LONG,
            JAVA_LONG,
            JAVA_LONG);

    /** CUresult (target, source, size_t, CUstream). */
    static final MethodHandle UPLOAD = linkCopy("cuMemcpyHtoDAsync_v2");

    static final MethodHandle DOWNLOAD = linkCopy("cuMemcpyDtoHAsync_v2");
    static final MethodHandle COPY = linkCopy("cuMemcpyDtoDAsync_v2");

    /** CUresult (target, unsigned char, size_t, CUstream). */
    static final MethodHandle FILL = link("cuMemsetD8Async", JAVA_LONG, JAVA_BYTE, JAVA_LONG, JAVA_LONG);

    /** CUresult (CUstream). */
    static final MethodHandle SYNCHRONIZE = link("cuStreamSynchronize", JAVA_LONG);

    static final MethodHandle DESTROY_STREAM = link("cuStreamDestroy_v2", JAVA_LONG);

    /** CUresult (CUevent, CUstream). */
    static final MethodHandle RECORD_EVENT = link("cuEventRecord", JAVA_LONG, JAVA_LONG);

    /** CUresult (CUstream, CUevent, flags). */
    static final MethodHandle AWAIT_EVENT = link("cuStreamWaitEvent", JAVA_LONG, JAVA_LONG, JAVA_INT);

    private RawCalls() {}

    private static MethodHandle linkCopy(String name) {
        return link(name, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
    }

    @SuppressWarnings("restricted")
    static MethodHandle link(String name, MemoryLayout... parameters) {
        return Linker.nativeLinker()
                .downcallHandle(Driver.symbols().findOrThrow(name), FunctionDescriptor.of(JAVA_INT, parameters));
    }
}
