package dev.tilesmith.dsl;

/** A mistake in a kernel. The message starts with the author's file and line. */
public final class TraceException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    TraceException(String message) {
        super(Author.location() + ": " + message);
    }
}
