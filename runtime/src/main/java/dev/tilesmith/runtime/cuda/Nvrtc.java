package dev.tilesmith.runtime.cuda;

import static jcuda.nvrtc.nvrtcResult.NVRTC_ERROR_INVALID_OPTION;
import static jcuda.nvrtc.nvrtcResult.NVRTC_SUCCESS;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.DeviceException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.regex.Pattern;
import jcuda.nvrtc.JNvrtc;
import jcuda.nvrtc.nvrtcProgram;
import jcuda.nvrtc.nvrtcResult;

/** Compiles CUDA to machine code. It needs no GPU or driver, and threads may call it at once. */
public final class Nvrtc {
    private static final Pattern ARCHITECTURE = Pattern.compile("sm_([89]\\d|1\\d\\d)[af]?");

    /** The compiler recurses deeply on long kernels, and a Java thread's 1 MB may not do. */
    private static final long STACK_BYTES = 64L << 20;

    /** Compiles share it, and the JVM's exit takes it alone. */
    private static final ReadWriteLock IN_USE = new ReentrantReadWriteLock(true);

    private static boolean exiting;

    static {
        try {
            Runtime.getRuntime().addShutdownHook(new Thread(Nvrtc::finishCompiles, "nvrtc-exit"));
        } catch (IllegalStateException alreadyExiting) {
            // The hook that is compiling holds up the exit itself.
        }
    }

    private Nvrtc() {}

    /** At exit NVRTC frees its tables, and a compile that is still running would crash the process. */
    private static void finishCompiles() {
        IN_USE.writeLock().lock();
        try {
            exiting = true;
        } finally {
            IN_USE.writeLock().unlock();
        }
    }

    /** Where NVRTC is taken from, unless that is the system's library path. */
    public static Optional<Path> folder() {
        return NvrtcLibrary.folder();
    }

    /** The version, such as {@code 12.9}. */
    public static String version() {
        return NvrtcLibrary.version();
    }

    /** Compiles self-contained {@code source} for an architecture such as {@code sm_90a}. */
    public static Cubin compile(String source, String architecture) {
        List<String> options = options(architecture);
        NvrtcLibrary.load();
        Thread.Builder thread = Thread.ofPlatform().name("nvrtc").daemon().stackSize(STACK_BYTES);
        IN_USE.readLock().lock();
        try {
            if (exiting) {
                throw new DeviceException("the process is ending, so nothing more is compiled");
            }
            return CompletableFuture.supplyAsync(() -> run(source, architecture, options), thread::start)
                    .join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        } finally {
            IN_USE.readLock().unlock();
        }
    }

    /** No fast-math and no flushing of denormals: the code generator picks its own instructions. */
    static List<String> options(String architecture) {
        if (!ARCHITECTURE.matcher(architecture).matches()) {
            throw new InputException("cannot compile for '" + architecture + "': name sm_80 or later, such as sm_90a");
        }
        List<String> options = new ArrayList<>();
        options.add("--gpu-architecture=" + architecture);
        options.addAll(List.of("--std=c++17", "--generate-line-info", "--ptxas-options=-v"));
        if (NvrtcLibrary.minor(version()) >= 9) {
            options.add("--no-cache"); // NVRTC's own cache starts the driver and drops ptxas's report.
        }
        return options;
    }

    private static Cubin run(String source, String architecture, List<String> options) {
        nvrtcProgram program = new nvrtcProgram();
        check(JNvrtc.nvrtcCreateProgram(program, source, "kernel.cu", 0, null, null));
        try {
            int status = JNvrtc.nvrtcCompileProgram(program, options.size(), options.toArray(String[]::new));
            String[] log = {""};
            check(JNvrtc.nvrtcGetProgramLog(program, log));
            if (status == NVRTC_ERROR_INVALID_OPTION && log[0].contains("--gpu-architecture")) {
                throw new InputException(
                        "NVRTC %s does not know %s: name an architecture such as sm_90a, or for a GPU newer than it, set TILESMITH_NVRTC to a later NVRTC 12"
                                .formatted(version(), architecture));
            }
            if (status != NVRTC_SUCCESS) {
                throw compileError(status, architecture, log[0]);
            }
            long[] size = {0};
            check(JNvrtc.nvrtcGetCUBINSize(program, size));
            byte[] image = new byte[Math.toIntExact(size[0])];
            check(JNvrtc.nvrtcGetCUBIN(program, image));
            return new Cubin(image, log[0], false);
        } finally {
            JNvrtc.nvrtcDestroyProgram(program);
        }
    }

    /** The message has the first error; the whole log is the cause's. */
    private static DeviceException compileError(int status, String architecture, String log) {
        String first =
                log.lines().filter(line -> line.contains("error")).findFirst().orElse(log.strip());
        return new DeviceException(
                nvrtcResult.stringFor(status) + " for " + architecture + ": " + first, new DeviceException(log));
    }

    private static void check(int status) {
        if (status != NVRTC_SUCCESS) {
            throw new DeviceException("NVRTC failed with " + nvrtcResult.stringFor(status));
        }
    }
}
