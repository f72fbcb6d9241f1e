package dev.tilesmith.cli;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.files.AtomicFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The files that commands write. Each appears whole or not at all. */
final class OutputFiles {
    private OutputFiles() {}

    private static void requireWritable(Path file) {
        Path folder = file.toAbsolutePath().getParent();
        if (folder == null || (Files.exists(file) && !Files.isRegularFile(file))) {
            throw new InputException("cannot write " + file + ": it is not a regular file; name one");
        }
        if (!Files.isDirectory(folder) || !Files.isWritable(folder)) {
            throw new InputException(
                    "cannot write " + file + ": " + folder + " is not a writable folder; check the path");
        }
    }

    /** Refuses, before any work is done, a path that cannot be written or that is the input. */
    static void requireWritable(Path file, @Nullable Path source) {
        requireWritable(file);
        try {
            if (source != null && Files.exists(file) && Files.exists(source) && Files.isSameFile(file, source)) {
                throw new InputException("the output would replace the input " + source + "; name another file");
            }
        } catch (IOException e) {
            throw new InputException("cannot use " + file + ": " + e.getMessage(), e);
        }
    }

    static void createFolder(Path folder) {
        try {
            Files.createDirectories(folder);
        } catch (IOException e) {
            throw new InputException("cannot make the folder " + folder + "; check the path and its permissions", e);
        }
    }

    static void write(Path file, String text) {
        requireWritable(file);
        try {
            AtomicFile.write(file, sink -> sink.write(StandardCharsets.UTF_8.encode(text)));
        } catch (IOException e) {
            throw new UncheckedIOException("cannot write " + file + ": " + e.getMessage(), e);
        }
    }
}
