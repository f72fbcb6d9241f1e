package dev.tilesmith.dsl;

import dev.tilesmith.ir.Location;
import java.util.Objects;

/** Finds the kernel author's line on the stack. */
final class Author {
    private static final StackWalker WALKER = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

    private static final ScopedValue<Location> STAND_IN = ScopedValue.newInstance();

    private Author() {}

    /** Runs code that the DSL writes by itself, as if it stood on the line that called for it. */
    static void onBehalfOf(Location line, Runnable code) {
        ScopedValue.where(STAND_IN, line).run(code);
    }

    static Location location() {
        if (STAND_IN.isBound()) {
            return STAND_IN.get();
        }
        return WALKER.walk(frames -> frames.filter(frame -> isAuthors(frame.getDeclaringClass()))
                        .findFirst())
                .map(frame ->
                        new Location(Objects.requireNonNullElse(frame.getFileName(), "unknown"), frame.getLineNumber()))
                .orElse(new Location("unknown", 0));
    }

    private static boolean isAuthors(Class<?> type) {
        boolean ours = type.getPackageName().equals(Author.class.getPackageName())
                && type.getProtectionDomain().equals(Author.class.getProtectionDomain());
        return !ours && type.getClassLoader() != null;
    }

    /** Names end up in CUDA and in file names, so they are plain words. */
    static String checkName(String name) {
        if (!name.matches("[A-Za-z][A-Za-z0-9_.-]{0,63}")) {
            throw new TraceException(
                    "'" + name + "' is not a name; use up to 64 letters, digits, '_', '.' and '-', a letter first");
        }
        return name;
    }
}
