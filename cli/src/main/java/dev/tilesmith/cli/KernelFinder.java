package dev.tilesmith.cli;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.samples.Catalog;
import dev.tilesmith.samples.Sample;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Member;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Resolves {@code OP}: a built-in name, {@code File.java} or a class, the last two with {@code :NAME}. */
final class KernelFinder {
    private static final Pattern NAMED = Pattern.compile("(.+):([\\w.-]+)");

    @Option(
            names = "--class-path",
            paramLabel = "PATH",
            description = "Folders and jars, as for java. OP may then be a class, and a .java file may use them.")
    private @Nullable String classPath;

    private final Map<Sample, Member> origins = new HashMap<>();

    /** The field or constructor that a sample was found by, unless it is built in. */
    Optional<Member> origin(Sample sample) {
        return Optional.ofNullable(origins.get(sample));
    }

    /** Everything that {@code op} stands for: at least one. */
    List<Sample> all(String op) {
        String text = op.strip();
        Matcher named = NAMED.matcher(text);
        if (isSource(text) || !named.matches()) {
            return in(text);
        }
        List<Sample> samples = in(named.group(1));
        List<Sample> chosen = samples.stream()
                .filter(each -> each.name().equalsIgnoreCase(named.group(2)))
                .toList();
        if (chosen.isEmpty()) {
            throw new InputException(
                    "%s has no kernel '%s'; use %s".formatted(named.group(1), named.group(2), Text.list(samples)));
        }
        return chosen;
    }

    Sample one(String op) {
        List<Sample> samples = all(op);
        if (samples.stream()
                        .map(each -> each.name().toLowerCase(Locale.ROOT))
                        .distinct()
                        .count()
                < samples.size()) {
            throw new InputException(op + " has kernels of the same name: " + Text.list(samples) + "; rename one");
        }
        if (samples.size() > 1) {
            throw new InputException("%s has the kernels %s; pick one, as in %s:%s"
                    .formatted(op, Text.list(samples), op, samples.getFirst()));
        }
        return samples.getFirst();
    }

    private List<Sample> in(String place) {
        boolean builtIn = Catalog.all().stream().anyMatch(each -> each.name().equalsIgnoreCase(place));
        if (!isSource(place) && (builtIn || classPath == null)) {
            return List.of(Catalog.get(place));
        }
        List<Path> entries = entries();
        Map<String, byte[]> compiled = isSource(place) ? SourceFile.compile(path(place), entries) : Map.of();
        Map<Sample, Member> samples =
                new AuthorClasses(entries, compiled).samples(isSource(place) ? compiled.keySet() : List.of(place));
        if (samples.isEmpty()) {
            throw new InputException(
                    place
                            + " has no kernel; add a class that extends Kernel or Program and has a constructor of no arguments, or a static Operator field");
        }
        origins.putAll(samples);
        return List.copyOf(samples.keySet());
    }

    private List<Path> entries() {
        return Stream.ofNullable(classPath)
                .flatMap(Pattern.compile(File.pathSeparator)::splitAsStream)
                .filter(entry -> !entry.isBlank())
                .map(KernelFinder::path)
                .flatMap(entry -> expand(entry).stream())
                .toList();
    }

    /** An entry, or for {@code folder/*} the jars there. */
    private static List<Path> expand(Path entry) {
        if (Files.exists(entry)) {
            return List.of(entry);
        }
        String missing = "--class-path names " + entry + ", which does not exist; check the path";
        if (!entry.endsWith("*")) {
            throw new InputException(missing);
        }
        try (Stream<Path> files = Files.list(entry.resolveSibling("."))) {
            return files.filter(file -> file.toString().endsWith(".jar"))
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new InputException(missing, e);
        }
    }

    private static Path path(String text) {
        try {
            return Path.of(text);
        } catch (InvalidPathException e) {
            throw new InputException("'" + text + "' is not a path: " + e.getReason(), e);
        }
    }

    private static boolean isSource(String op) {
        return op.toLowerCase(Locale.ROOT).endsWith(".java");
    }
}
