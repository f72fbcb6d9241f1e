package dev.tilesmith.autotune;

import static dev.tilesmith.autotune.Replay.H100;
import static dev.tilesmith.autotune.Replay.SIGNATURE;
import static dev.tilesmith.autotune.Replay.bm;
import static dev.tilesmith.autotune.Replay.key;
import static dev.tilesmith.autotune.Replay.winner;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TuningCacheTest {
    private final Logger logger = Logger.getLogger("dev.tilesmith.autotune");
    private final List<String> warnings = new ArrayList<>();

    @TempDir
    Path folder;

    private TuningCache cache;

    @BeforeEach
    void open() {
        cache = new TuningCache(folder);
        logger.setFilter(record -> !warnings.add(record.getMessage()));
    }

    @AfterEach
    void restoreLogging() {
        logger.setFilter(null);
    }

    private static Lookup find(TuningCache cache, int d) {
        return cache.lookup(key(d), H100, _ -> SIGNATURE);
    }

    private static Lookup hit(int d, int bm) {
        return new Lookup.Hit(winner(d, bm), false);
    }

    private Path fileOf(String name, Winner... winners) {
        var other = new TuningCache(folder.resolve(name));
        List.of(winners).forEach(other::store);
        return other.file();
    }

    @Test
    void aLookupWritesNothing() {
        assertThat(find(cache, 1)).isEqualTo(new Lookup.Miss("no winner is stored for this key and shape class"));
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void everyMissHasItsReason() {
        cache.store(winner(1, 16));
        assertThat(List.of(
                        cache.lookup(key(1), new Platform("A100", "12.9"), _ -> SIGNATURE),
                        cache.lookup(key(1), new Platform("H100", "13.0"), _ -> SIGNATURE),
                        cache.lookup(key(1), H100, _ -> new Signature("kernel-2", "space-1")),
                        cache.lookup(key(1), H100, _ -> new Signature("kernel-1", "space-2")),
                        cache.lookup(key(1), H100, _ -> {
                            throw new IllegalArgumentException("BM cannot be 16");
                        })))
                .map(lookup -> ((Lookup.Miss) lookup).reason())
                .containsExactly(
                        "a winner is stored for H100 with NVRTC 12.9, not A100 with NVRTC 12.9",
                        "a winner is stored for H100 with NVRTC 12.9, not H100 with NVRTC 13.0",
                        "the kernel has changed since it was tuned",
                        "the search space has changed since it was tuned",
                        "the stored winner no longer applies: BM cannot be 16");
    }

    @Test
    void twoGpusKeepTheirOwnWinners() {
        var other = new Winner(key(1), new Platform("A100", "12.9"), SIGNATURE, bm(8), 1, true);
        cache.store(winner(1, 16));
        cache.store(other);
        cache.store(winner(1, 32));
        assertThat(cache.list()).containsExactly(other, winner(1, 32));
        assertThat(find(cache, 1)).isEqualTo(hit(1, 32));
    }

    @Test
    void aDamagedFileIsSetAsideWithOneWarning() throws IOException {
        cache.store(winner(1, 16));
        String half = Files.readString(cache.file()).substring(0, 100);
        Files.writeString(cache.file(), half);

        assertThat(find(cache, 1)).isInstanceOf(Lookup.Miss.class);
        cache.store(winner(2, 32));
        assertThat(find(new TuningCache(folder), 2)).isEqualTo(hit(2, 32));
        assertThat(folder.resolve("winners.json.damaged-1")).hasContent(half);
        assertThat(warnings).singleElement().asString().contains("line 8", "set aside as winners.json.damaged-1");
    }

    @Test
    void aFolderThatCannotBeWrittenOnlyWarns() throws IOException {
        // Permissions do not bind root, so a file stands where the folder should be.
        var stuck = new TuningCache(Files.createFile(folder.resolve("file")));
        stuck.store(winner(1, 16));
        stuck.store(winner(2, 32));
        assertThat(find(stuck, 1)).isEqualTo(hit(1, 16));
        assertThat(warnings).singleElement().asString().contains("cannot write", "not a folder", "TILESMITH_CACHE");
    }

    @Test
    void aNewerFormatIsNeverOverwritten() throws IOException {
        String newer = "{\"tables\": 7, \"format\": 2}";
        Files.writeString(cache.file(), newer);

        cache.store(winner(1, 16));
        assertThat(find(cache, 1)).isEqualTo(hit(1, 16));
        assertThatThrownBy(cache::clear).isInstanceOf(CacheException.class).hasMessageContaining("upgrade");
        assertThat(cache.file()).hasContent(newer);
        assertThat(warnings).singleElement().asString().contains("has format 2");
    }

    @Test
    void theSizeLimitHoldsForWritingAndReading() throws IOException {
        cache.store(winner(1, 16));
        var huge = new Signature("f".repeat(WinnerFormat.MAX_BYTES), "s");
        cache.store(new Winner(key(2), H100, huge, bm(8), 1, true));
        assertThat(cache.list()).containsExactly(winner(1, 16));
        assertThat(warnings).singleElement().asString().contains("would pass the limit of 8 MiB");

        Files.write(cache.file(), new byte[WinnerFormat.MAX_BYTES + 1]);
        assertThatThrownBy(cache::list).hasMessageContaining("is over the limit of 8 MiB");
        assertThat(cache.file()).hasSize(WinnerFormat.MAX_BYTES + 1);
    }

    @Test
    void shippedWinnersStandBehindTheFile() throws IOException {
        fileOf("good/META-INF/tilesmith", winner(1, 64), winner(2, 64), winner(3, 64));
        Files.writeString(fileOf("bad/META-INF/tilesmith", winner(1, 8)), "{");
        URL[] path = {
            folder.resolve("bad").toUri().toURL(),
            folder.resolve("good").toUri().toURL()
        };
        try (var loader = new URLClassLoader(path, null)) {
            var layered = new TuningCache(folder, loader);
            layered.store(winner(1, 16));
            layered.store(new Winner(key(2), H100, new Signature("old", "old"), bm(16), 1, true));

            assertThat(find(layered, 1)).isEqualTo(hit(1, 16));
            assertThat(find(layered, 2)).isEqualTo(new Lookup.Hit(winner(2, 64), true));
            layered.clear();
            assertThat(layered.list()).isEmpty();
            assertThat(find(layered, 1)).isEqualTo(new Lookup.Hit(winner(1, 64), true));
            assertThat(warnings).singleElement().asString().contains("ignoring shipped winners", "bad/");
        }
    }

    @Test
    void mergeTakesWhatIsNewUnlessItWasHurried() {
        List.of(winner(1, 16), winner(2, 16), winner(3, 16)).forEach(cache::store);
        var hurried = new Winner(key(3), H100, SIGNATURE, bm(32), 1, false);

        assertThat(cache.merge(fileOf("other", winner(1, 16), winner(2, 32), hurried, winner(4, 32))))
                .isEqualTo(2);
        assertThat(cache.list()).containsExactly(winner(1, 16), winner(2, 32), winner(3, 16), winner(4, 32));
    }

    @Test
    void mergingABadFileChangesNeither() throws IOException {
        cache.store(winner(1, 16));
        Path bad = Files.writeString(folder.resolve("bad.json"), "[]");

        assertThatThrownBy(() -> cache.merge(bad)).hasMessage(bad + ", line 1: expected an object");
        assertThatThrownBy(() -> cache.merge(folder.resolve("absent"))).hasMessageEndingWith("absent: no such file");
        assertThat(bad).hasContent("[]");
        assertThat(cache.list()).containsExactly(winner(1, 16));
    }

    @Test
    void theFolderFollowsTheEnvironment() {
        assertThat(TuningCache.defaultFolder(Map.of("TILESMITH_CACHE", "/a", "XDG_CACHE_HOME", "/b")))
                .hasToString("/a");
        assertThat(TuningCache.defaultFolder(Map.of("TILESMITH_CACHE", "", "XDG_CACHE_HOME", "/b")))
                .hasToString("/b/tilesmith");
        assertThat(TuningCache.defaultFolder(Map.of("XDG_CACHE_HOME", "relative", "HOME", "/c")))
                .hasToString("/c/.cache/tilesmith");
    }
}
