package dev.tilesmith.runtime;

import org.jspecify.annotations.Nullable;

/** A device, its driver or its compiler failed. The message is one line that names the cause. */
public class DeviceException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public DeviceException(String message) {
        super(message);
    }

    public DeviceException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
