package dev.tilesmith.plan;

import org.jspecify.annotations.Nullable;

/** The caller's input is at fault. The message is one line that names the cause and the remedy. */
public final class InputException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    public InputException(String message) {
        super(message);
    }

    public InputException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
