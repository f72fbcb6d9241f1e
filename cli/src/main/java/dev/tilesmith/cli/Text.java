package dev.tilesmith.cli;

import java.util.Collection;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** How values are printed. It is the same in every locale. */
final class Text {
    private Text() {}

    static String decimal(double value, int places) {
        return String.format(Locale.ROOT, "%." + places + "f", value);
    }

    static String bytes(long count) {
        if (count < 1 << 10) {
            return count + " B";
        }
        int power = Math.min(3, (63 - Long.numberOfLeadingZeros(count)) / 10);
        return decimal(count / Math.pow(1024, power), 1) + " " + "KMG".charAt(power - 1) + "iB";
    }

    /** {@code A=1,B=2}. */
    static String pairs(Map<String, ?> values) {
        return values.entrySet().stream().map(Object::toString).collect(Collectors.joining(","));
    }

    /** As {@code --config} takes it. */
    static String configuration(Map<String, Integer> choices) {
        return choices.isEmpty() ? "default" : pairs(choices);
    }

    static String list(Collection<?> items) {
        return items.stream().map(Object::toString).collect(Collectors.joining(", "));
    }

    static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }

    /** Names from users' files may hold line breaks or terminal escapes. */
    static String oneLine(String text) {
        return text.replaceAll("[\\p{Cc}\\v]+", " ").strip();
    }

    /** Whether a name starts with what someone typed, whatever its letter case and the spaces around it. */
    static boolean startsWith(String name, String typed) {
        return name.toLowerCase(Locale.ROOT).startsWith(typed.strip().toLowerCase(Locale.ROOT));
    }
}
