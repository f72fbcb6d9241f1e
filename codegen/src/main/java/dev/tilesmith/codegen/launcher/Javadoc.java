package dev.tilesmith.codegen.launcher;

import dev.tilesmith.plan.TensorSpec;
import java.util.stream.Collectors;

/** The text of generated comments. */
final class Javadoc {
    /** What starts markup, a tag or a unicode escape, or ends the comment. */
    private static final String SPECIAL = "<>&@{}\\";

    private Javadoc() {}

    /** An author's words as one line of ASCII that both javac and javadoc take as text. */
    static String text(String words) {
        return words.strip()
                .codePoints()
                .mapToObj(Javadoc::character)
                .collect(Collectors.joining())
                .replace("*/", "*&#47;");
    }

    /** As in {@code g: [B, T, D], in the type of x or f32}. */
    static String tensor(TensorSpec tensor) {
        String types = tensor.describeTypes("the type of");
        String change = tensor.role() == TensorSpec.Role.IN_OUT ? ", changed in place" : "";
        return "{@code " + tensor.name() + "}: " + text(tensor.shape() + ", in " + types + change);
    }

    private static String character(int c) {
        if (Character.isISOControl(c) || Character.getType(c) == Character.SURROGATE) {
            return " ";
        }
        return c > '~' || SPECIAL.indexOf(c) >= 0 ? "&#" + c + ";" : Character.toString(c);
    }
}
