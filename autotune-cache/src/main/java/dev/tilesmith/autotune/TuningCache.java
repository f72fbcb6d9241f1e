package dev.tilesmith.autotune;

import static java.lang.System.Logger.Level.WARNING;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The winners of past sweeps: a JSON file in a folder, and behind it the read-only winners that jars ship as
 * {@value #SHIPPED}. Safe across threads and processes.
 *
 * <p>A program can run without a cache, so {@link #lookup} and {@link #store} only warn of trouble with the file. The
 * methods that manage it throw {@link CacheException}.
 */
public final class TuningCache {
    static final String FILE_NAME = "winners.json";

    /** The class-path resource that holds a jar's winners, in the format of {@link #file}. */
    public static final String SHIPPED = "META-INF/tilesmith/" + FILE_NAME;

    private final Path folder;
    private final WinnerFile file;
    private final ClassLoader loader;
    private final Set<String> warned = ConcurrentHashMap.newKeySet();
    private final Map<Winner.Slot, Winner> unsaved = new ConcurrentHashMap<>();
    private @Nullable List<Winner> shipped;

    /** A cache in a folder, which is made when first written. Nothing is read yet. */
    public TuningCache(Path folder) {
        this(
                folder,
                Objects.requireNonNullElse(
                        Thread.currentThread().getContextClassLoader(), TuningCache.class.getClassLoader()));
    }

    /** As {@link #TuningCache(Path)}, with the shipped winners of the given class loader. */
    public TuningCache(Path folder, ClassLoader loader) {
        this.folder = folder;
        this.file = new WinnerFile(folder.resolve(FILE_NAME), this::warnOnce);
        this.loader = loader;
    }

    /** {@code TILESMITH_CACHE} if set, else {@code tilesmith} in the XDG cache folder. */
    public static Path defaultFolder() {
        return defaultFolder(System.getenv());
    }

    static Path defaultFolder(Map<String, String> environment) {
        String chosen = environment.getOrDefault("TILESMITH_CACHE", "");
        if (!chosen.isBlank()) {
            return Path.of(chosen);
        }
        Path xdg = Path.of(environment.getOrDefault("XDG_CACHE_HOME", ""));
        String home = environment.getOrDefault("HOME", "");
        Path fallback = Path.of(home.isBlank() ? System.getProperty("user.home") : home, ".cache");
        return (xdg.isAbsolute() ? xdg : fallback).resolve("tilesmith");
    }

    public Path file() {
        return file.path();
    }

    /**
     * Finds the valid winner for a key.
     *
     * @param signer gives the program's present signature under a stored configuration. It is called for winners of
     *     this key and platform only; if it throws, that winner is taken as stale
     */
    public Lookup lookup(TuningKey key, Platform platform, Function<Map<String, Integer>, Signature> signer) {
        List<String> reasons = new ArrayList<>();
        return search(own(), key, platform, signer, reasons)
                .<Lookup>map(winner -> new Lookup.Hit(winner, false))
                .or(() -> search(shipped(), key, platform, signer, reasons).map(winner -> new Lookup.Hit(winner, true)))
                .orElseGet(() -> new Lookup.Miss(
                        reasons.isEmpty()
                                ? "no winner is stored for this key and shape class"
                                : String.join("; ", reasons.stream().distinct().toList())));
    }

    private static Optional<Winner> search(
            Collection<Winner> winners,
            TuningKey key,
            Platform platform,
            Function<Map<String, Integer>, Signature> signer,
            List<String> reasons) {
        for (Winner winner : winners) {
            if (winner.key().equals(key)) {
                Optional<String> objection = objection(winner, platform, signer);
                if (objection.isEmpty()) {
                    return Optional.of(winner);
                }
                reasons.add(objection.get());
            }
        }
        return Optional.empty();
    }

    private static Optional<String> objection(
            Winner winner, Platform platform, Function<Map<String, Integer>, Signature> signer) {
        if (!winner.platform().equals(platform)) {
            return Optional.of("a winner is stored for " + winner.platform() + ", not " + platform);
        }
        Signature now;
        try {
            now = signer.apply(winner.configuration());
        } catch (RuntimeException e) {
            return Optional.of("the stored winner no longer applies: " + TuningException.summary(e));
        }
        if (!now.searchSpace().equals(winner.signature().searchSpace())) {
            return Optional.of("the search space has changed since it was tuned");
        }
        if (!now.fingerprint().equals(winner.signature().fingerprint())) {
            return Optional.of("the kernel has changed since it was tuned");
        }
        return Optional.empty();
    }

    /** Replaces the winner for a key and platform; in memory, if the file cannot be written. */
    public void store(Winner winner) {
        try {
            file.update(winners -> winners.put(winner.slot(), winner));
            unsaved.remove(winner.slot());
        } catch (CacheException e) {
            unsaved.put(winner.slot(), winner);
            warnUnusable(e);
        }
    }

    /** The winners in the file, in its order. */
    public List<Winner> list() {
        return file.read().values().stream().sorted(WinnerFormat.ORDER).toList();
    }

    /** The winners on the class path. A resource that cannot be read is left out with a warning. */
    public synchronized List<Winner> shipped() {
        if (shipped == null) {
            shipped =
                    loader.resources(SHIPPED).flatMap(url -> load(url).stream()).toList();
        }
        return shipped;
    }

    /**
     * Adds the winners of another file, all or none. They replace this cache's, except that a sweep cut short does not
     * replace a complete one over the same search space.
     *
     * @return how many winners were added or changed
     */
    public int merge(Path other) {
        Map<Winner.Slot, Winner> incoming = WinnerFormat.parse(other.toString(), WinnerFile.readBytes(other));
        file.update(winners -> {
            incoming.values().removeIf(winner -> !improves(winner, winners.get(winner.slot())));
            winners.putAll(incoming);
        });
        unsaved.keySet().removeAll(incoming.keySet());
        return incoming.size();
    }

    private static boolean improves(Winner incoming, @Nullable Winner held) {
        if (held == null) {
            return true;
        }
        boolean sameSpace =
                incoming.signature().searchSpace().equals(held.signature().searchSpace());
        return !incoming.equals(held) && (incoming.complete() || !held.complete() || !sameSpace);
    }

    /**
     * Adds this cache's complete winners to a file that is to be shipped as {@value #SHIPPED}, making the file and its
     * folders if need be.
     *
     * @return how many winners the file then holds
     */
    public int export(Path target) {
        return export(target, list().stream().filter(Winner::complete).toList());
    }

    /** As {@link #export(Path)}, with the winners {@code chosen}. */
    public int export(Path target, Collection<Winner> chosen) {
        Map<Winner.Slot, Winner> winners = new HashMap<>();
        if (Files.exists(target)) {
            winners.putAll(WinnerFormat.parse(target.toString(), WinnerFile.readBytes(target)));
        }
        chosen.forEach(winner -> winners.put(winner.slot(), winner));
        new WinnerFile(target, this::warnOnce).overwrite(winners.values());
        return winners.size();
    }

    /** Forgets every winner but the shipped ones, and every unfinished sweep. */
    public void clear() {
        Journal.deleteAll(folder);
        file.update(Map::clear);
        unsaved.clear();
    }

    Journal journal(Winner.Slot slot, Tunable<?> tunable) {

        return new Journal(folder, slot, tunable);
    }

    private Collection<Winner> own() {
        List<Winner> winners = new ArrayList<>(unsaved.values());
        try {
            winners.addAll(file.read().values());
        } catch (CacheException e) {
            warnUnusable(e);
        }
        return winners;
    }

    private Collection<Winner> load(URL url) {
        try (InputStream in = url.openStream()) {
            return WinnerFormat.parse(url.toString(), WinnerFormat.readBytes(url.toString(), in))
                    .values();
        } catch (IOException | CacheException e) {
            warnOnce("ignoring shipped winners: " + TuningException.summary(e));
            return List.of();
        }
    }

    private void warnUnusable(CacheException e) {
        warnOnce(e.getMessage()
                + ". New winners last only as long as this process, unless TILESMITH_CACHE names"
                + " another folder");
    }

    private void warnOnce(String message) {
        if (warned.add(message)) {
            log().log(WARNING, message);
        }
    }

    /** Fetched on demand: starting the logging system would slow a run that has nothing to say. */
    static System.Logger log() {
        return System.getLogger(TuningCache.class.getPackageName());
    }
}
