package dev.tilesmith.runtime.files;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.concurrent.ThreadLocalRandom;

/** Replaces a file in one step: readers see the old content or the new, and a failure the old. */
public final class AtomicFile {
    /** Produces a file's content. */
    @FunctionalInterface
    public interface Content {
        void writeTo(Sink sink) throws IOException;
    }

    /** Takes a file's content, piece by piece. */
    @FunctionalInterface
    public interface Sink {
        void write(ByteBuffer bytes) throws IOException;
    }

    private AtomicFile() {}

    /** Writes {@code file}. An existing file keeps its permissions, and a link stays a link. */
    public static void write(Path file, Content content) throws IOException {
        boolean exists = Files.exists(file);
        if (exists && !Files.isRegularFile(file)) {
            throw new FileSystemException(file.toString(), null, "not a regular file");
        }
        Path target = exists ? file.toRealPath() : file;
        String unique = Long.toHexString(ThreadLocalRandom.current().nextLong());
        Path draft = target.resolveSibling(".tilesmith-" + unique + ".tmp");
        try {
            try (FileChannel channel = FileChannel.open(draft, CREATE_NEW, WRITE)) {
                var posix = Files.getFileAttributeView(draft, PosixFileAttributeView.class);
                if (exists && posix != null) {
                    posix.setPermissions(Files.getPosixFilePermissions(target));
                }
                content.writeTo(bytes -> {
                    while (bytes.hasRemaining()) {
                        channel.write(bytes);
                    }
                });
                if (exists) {
                    channel.force(false); // Or a power cut could lose both versions.
                }
            }
            Files.move(draft, target, ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
    }
}
