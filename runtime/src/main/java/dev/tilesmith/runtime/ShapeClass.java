package dev.tilesmith.runtime;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The shapes that share a winner. The cache holds it as text, such as {@code D=60 reverse x:align8 length<=4096}.
 *
 * @param dimensions the fixed ones
 * @param alignments of the tensors that cannot take the widest accesses
 * @param sizes the upper bound of each size class, a power of two
 */
record ShapeClass(Map<String, Long> dimensions, Set<String> options, List<String> alignments, Map<String, Long> sizes) {
    private static final Pattern BOUND = Pattern.compile("(.+?)(<?)=(\\d{1,18})");

    /** Takes any word that it does not know for an option. */
    static ShapeClass parse(String text) {
        var parsed = new ShapeClass(new LinkedHashMap<>(), new TreeSet<>(), new ArrayList<>(), new LinkedHashMap<>());
        for (String word : text.split(" ", -1)) {
            Matcher bound = BOUND.matcher(word);
            if (bound.matches()) {
                (bound.group(2).isEmpty() ? parsed.dimensions : parsed.sizes)
                        .put(bound.group(1), Long.valueOf(bound.group(3)));
            } else if (!word.isEmpty()) {
                (word.contains(":") ? parsed.alignments : parsed.options).add(word);
            }
        }
        return parsed;
    }

    @Override
    public String toString() {
        StringJoiner words = new StringJoiner(" ");
        new TreeMap<>(dimensions).forEach((dim, size) -> words.add(dim + "=" + size));
        new TreeSet<>(options).forEach(words::add);
        alignments.forEach(words::add);
        sizes.forEach((size, bound) -> words.add(size + "<=" + bound));
        return words.toString();
    }
}
