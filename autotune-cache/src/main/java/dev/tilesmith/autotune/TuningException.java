package dev.tilesmith.autotune;

import org.jspecify.annotations.Nullable;

/** A sweep ended without a winner: it met a fault, or every configuration was rejected. */
public final class TuningException extends RuntimeException {
    private static final long serialVersionUID = 1;

    TuningException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    static TuningException interrupted(String program, InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new TuningException("tuning " + program + " was interrupted", cause);
    }

    /** The first line of an exception's message, to quote in a message of our own. */
    static String summary(Throwable e) {
        String message = e.getMessage() == null ? "" : e.getMessage();
        return message.strip().lines().findFirst().orElse(e.toString());
    }
}
