package dev.tilesmith.autotune;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The cache's file, shared among processes. Readers take no lock, because the file is only ever replaced whole; a
 * writer locks, reads what others have added, and renames a new file into place.
 */
final class WinnerFile {
    /** A file lock belongs to the whole process, so its threads must queue before they take it. */
    private static final Object WRITERS = new Object();

    private final Path file;
    private final Consumer<String> warn;
    private byte @Nullable [] parsedBytes;
    private Map<Winner.Slot, Winner> parsed = Map.of();

    WinnerFile(Path file, Consumer<String> warn) {
        this.file = file;
        this.warn = warn;
    }

    Path path() {
        return file;
    }

    static byte[] readBytes(Path path) {
        try (InputStream in = Files.newInputStream(path)) {
            return WinnerFormat.readBytes(path.toString(), in);
        } catch (IOException e) {
            throw CacheException.cannot("read", path, e);
        }
    }

    /** The winners on disk now. A damaged file is set aside, and counts as empty. */
    Map<Winner.Slot, Winner> read() {
        try {
            return parse();
        } catch (CacheException.Damaged damage) {
            try {
                update(_ -> {});
            } catch (CacheException e) {
                damage.addSuppressed(e);
                throw damage;
            }
            return parse();
        }
    }

    /** Applies a change to the winners on disk, losing none that another process stores. */
    void update(Consumer<Map<Winner.Slot, Winner>> change) {
        synchronized (WRITERS) {
            try {
                createFolder();
                try (FileChannel channel = FileChannel.open(sibling(".lock"), CREATE, WRITE);
                        FileLock _ = channel.lock()) {
                    Map<Winner.Slot, Winner> winners = new HashMap<>(parseOrSetAside());
                    change.accept(winners);
                    replace(WinnerFormat.print(file.toString(), winners.values()));
                }
            } catch (IOException e) {
                throw CacheException.cannot("write", file, e);
            }
        }
    }

    /** Writes a file that no other process shares, and so leaves no lock file beside it. */
    void overwrite(Collection<Winner> winners) {
        try {
            createFolder();
            replace(WinnerFormat.print(file.toString(), winners));
        } catch (IOException e) {
            throw CacheException.cannot("write", file, e);
        }
    }

    private void createFolder() throws IOException {
        Files.createDirectories(file.toAbsolutePath().resolveSibling(""));
    }

    private synchronized Map<Winner.Slot, Winner> parse() {
        if (!Files.exists(file)) {
            return Map.of();
        }
        byte[] bytes = readBytes(file);
        if (!Arrays.equals(bytes, parsedBytes)) {
            parsed = WinnerFormat.parse(file.toString(), bytes);
            parsedBytes = bytes;
        }
        return parsed;
    }

    private Map<Winner.Slot, Winner> parseOrSetAside() throws IOException {
        try {
            return parse();
        } catch (CacheException.Damaged damage) {
            int n = 1;
            while (Files.exists(sibling(".damaged-" + n))) {
                n++;
            }
            // A copy, so that no reader finds the file gone between looking for it and opening it.
            Path aside = Files.copy(file, sibling(".damaged-" + n));
            replace(WinnerFormat.print(file.toString(), List.of()));
            warn.accept(damage.getMessage() + "; it was set aside as " + aside.getFileName());
            return Map.of();
        }
    }

    private void replace(byte[] bytes) throws IOException {
        Path draft = sibling(".new");
        Files.deleteIfExists(draft); // left by a writer that was killed
        Files.write(draft, bytes, CREATE, WRITE, SYNC);
        Files.move(draft, file, ATOMIC_MOVE);
    }

    private Path sibling(String suffix) {
        return file.resolveSibling(file.getFileName() + suffix);
    }
}
