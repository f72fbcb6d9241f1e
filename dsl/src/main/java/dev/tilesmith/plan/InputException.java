package dev.tilesmith.plan;

import java.util.List;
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

    /** Refuses a {@code name} that is not among the {@code known} ones of its kind. */
    public static void requireKnown(String owner, String kind, String name, List<String> known) {
        if (!known.contains(name)) {
            String choices = known.isEmpty() ? "it has none" : "use " + String.join(", ", known);
            throw new InputException(owner + ": there is no " + kind + " '" + name + "'; " + choices);
        }
    }
}
