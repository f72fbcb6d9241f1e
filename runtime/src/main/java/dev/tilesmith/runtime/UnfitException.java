package dev.tilesmith.runtime;

/** A kernel needs more shared memory or registers than the device has; another may fit. */
public final class UnfitException extends DeviceException {
    private static final long serialVersionUID = 1L;

    public UnfitException(String kernel, String need, long needed, long limit) {
        super("kernel %s needs %s %s, and the limit is %s: choose another configuration"
                .formatted(kernel, needed, need, limit));
    }

    /** Refuses a kernel whose blocks need more than {@code limit} bytes of shared memory. */
    public static void checkSharedMemory(String kernel, int bytes, int limit) {
        if (bytes > limit) {
            throw new UnfitException(kernel, "bytes of shared memory", bytes, limit);
        }
    }
}
