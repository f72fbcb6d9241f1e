package dev.tilesmith.autotune;

/** Turns one configuration down, without harm to the device. The message is kept as the reason. */
public final class RejectedException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public RejectedException(String reason) {
        super(reason);
    }
}
