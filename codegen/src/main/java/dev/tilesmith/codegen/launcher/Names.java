package dev.tilesmith.codegen.launcher;

import com.palantir.javapoet.NameAllocator;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Turns an author's names into the distinct Java identifiers of one scope. */
final class Names {
    private static final Pattern SEPARATOR = Pattern.compile("[^A-Za-z0-9]+");

    /** The methods that every object or every generated class may have. */
    private static final List<String> METHODS =
            List.of(("clone equals finalize getClass hashCode notify notifyAll toString wait"
                            + " of on forward forwardForTraining backward close")
                    .split(" "));

    private final NameAllocator allocator = new NameAllocator();

    Names(Collection<String> taken) {
        taken.forEach(allocator::newName);
    }

    static Names forMembers() {
        return new Names(METHODS);
    }

    /** As in {@code cuSeqlens}. A keyword, or a name that is taken, gains an underscore. */
    String member(String name) {
        String joined = joinWords(name);
        return allocator.newName(name.charAt(0) + joined.substring(1));
    }

    /** As in {@code VectorAddLauncher}. */
    String type(String name) {
        return allocator.newName(joinWords(name));
    }

    private static String joinWords(String name) {
        return SEPARATOR
                .splitAsStream(name)
                .filter(word -> !word.isEmpty())
                .map(word -> Character.toUpperCase(word.charAt(0)) + word.substring(1))
                .collect(Collectors.joining());
    }
}
