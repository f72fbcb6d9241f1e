package dev.tilesmith.runtime.cuda;

import static jcuda.driver.CUresult.CUDA_ERROR_NO_DEVICE;
import static jcuda.driver.CUresult.CUDA_ERROR_STUB_LIBRARY;
import static jcuda.driver.CUresult.CUDA_SUCCESS;

import dev.tilesmith.runtime.DeviceException;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.util.Optional;
import jcuda.NativePointerObject;
import jcuda.driver.JCudaDriver;
import org.jspecify.annotations.Nullable;

/** The CUDA driver of this process, loaded on first use. */
public final class Driver {
    private static final String LIBRARY = "libcuda.so.1";
    private static final int OLDEST_VERSION = 12_000;

    private static @Nullable SymbolLookup symbols;

    private Driver() {}

    /** The number of GPUs: 0 without a driver. A driver that is there and fails is an error. */
    public static int deviceCount() {
        if (library().isEmpty()) {
            return 0;
        }
        int status = JCudaDriver.cuInit(0);
        if (status == CUDA_ERROR_NO_DEVICE || status == CUDA_ERROR_STUB_LIBRARY) {
            return 0;
        }
        check(status, "starting the CUDA driver");
        int[] count = {0};
        check(JCudaDriver.cuDeviceGetCount(count), "counting GPUs");
        return count[0];
    }

    /** The newest CUDA version that the driver supports, such as {@code 13.0}. */
    public static String version() {
        int version = versionNumber();
        return version / 1000 + "." + version % 1000 / 10;
    }

    static void requireSupportedVersion() {
        if (versionNumber() < OLDEST_VERSION) {
            throw new DeviceException(
                    "the NVIDIA driver supports only CUDA " + version() + ": update it to 525 or later");
        }
    }

    private static int versionNumber() {
        symbols();
        int[] version = {0};
        check(JCudaDriver.cuDriverGetVersion(version), "reading the driver's version");
        return version[0];
    }

    static SymbolLookup symbols() {
        return library()
                .orElseThrow(() -> new DeviceException("no CUDA driver ("
                        + LIBRARY
                        + ") was found: install the NVIDIA driver, or use the cpu back end"));
    }

    @SuppressWarnings("restricted")
    private static synchronized Optional<SymbolLookup> library() {
        if (symbols == null) {
            SymbolLookup found;
            try {
                found = SymbolLookup.libraryLookup(LIBRARY, Arena.global());
            } catch (IllegalArgumentException absent) {
                return Optional.empty();
            }
            JCudaNatives.load(JCudaDriver.class, "update the NVIDIA driver");
            symbols = found;
        }
        return Optional.of(symbols);
    }

    static void check(int status, String action) {
        if (status != CUDA_SUCCESS) {
            throw failure(status, action);
        }
    }

    static DeviceException failure(int status, String action) {
        String[] name = {""};
        String[] meaning = {""};
        boolean known = JCudaDriver.cuGetErrorName(status, name) == CUDA_SUCCESS
                && JCudaDriver.cuGetErrorString(status, meaning) == CUDA_SUCCESS;
        String error = known ? name[0] + " (" + meaning[0] + ")" : "CUDA error " + status;
        return new DeviceException(error + " while " + action);
    }

    /** The handle or address that JCuda keeps in {@code object}. */
    static long raw(NativePointerObject object) {
        return new Raw(object).value();
    }

    /** JCuda shows a native pointer only to subclasses. */
    private static final class Raw extends NativePointerObject {
        Raw(NativePointerObject object) {
            super(object);
        }

        long value() {
            return getNativePointer();
        }
    }
}
