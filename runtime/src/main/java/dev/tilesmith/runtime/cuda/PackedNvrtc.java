package dev.tilesmith.runtime.cuda;

import static java.lang.System.Logger.Level.WARNING;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.tilesmith.runtime.DeviceException;
import dev.tilesmith.runtime.files.AtomicFile;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLConnection;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * NVRTC as the artifact {@code tilesmith-nvrtc} puts it on the class path. The system loads libraries only from files,
 * so they are copied out, once for all processes.
 *
 * @param version such as {@code 12.9}
 */
record PackedNvrtc(ClassLoader loader, String version) {
    static final String RESOURCES = "dev/tilesmith/nvrtc/linux-x86_64/";

    private static final int PIECE_BYTES = 1 << 20;

    static Optional<PackedNvrtc> find(ClassLoader loader) {
        try (InputStream in = loader.getResourceAsStream(RESOURCES + "version")) {
            return in == null
                    ? Optional.empty()
                    : Optional.of(new PackedNvrtc(loader, new String(in.readAllBytes(), UTF_8).strip()));
        } catch (IOException e) {
            throw new DeviceException("cannot read tilesmith-nvrtc: install that artifact again", e);
        }
    }

    /** The folder in {@code cache} with the libraries, or a temporary one if that cannot be had. */
    Path unpack(Path cache) {
        Path folder = cache.toAbsolutePath().resolve("nvrtc").resolve(version);
        try {
            if (!isComplete(folder)) {
                Files.createDirectories(folder);
                try (FileChannel channel = FileChannel.open(folder.resolve("lock"), CREATE, WRITE);
                        FileLock _ = channel.lock()) {
                    copyMissing(folder);
                }
            }
            return folder;
        } catch (IOException e) {
            String trouble =
                    "cannot unpack NVRTC into %s (%s): set TILESMITH_CACHE to a writable folder with 120 MB free"
                            .formatted(folder, e.getMessage());
            Path temporary = unpackForThisProcess(trouble);
            System.getLogger(PackedNvrtc.class.getPackageName())
                    .log(WARNING, trouble + ". Until then each process makes its own copy");
            return temporary;
        }
    }

    private Path unpackForThisProcess(String trouble) {
        try {
            Path folder = Files.createTempDirectory("tilesmith-nvrtc");
            folder.toFile().deleteOnExit();
            libraries().forEach(name -> folder.resolve(name).toFile().deleteOnExit());
            copyMissing(folder);
            return folder;
        } catch (IOException e) {
            throw new DeviceException(trouble, e);
        }
    }

    private List<String> libraries() {
        return List.of(NvrtcLibrary.COMPILER, NvrtcLibrary.BUILTINS + version);
    }

    private boolean isComplete(Path folder) throws IOException {
        for (String name : libraries()) {
            if (!isWhole(folder, name)) {
                return false;
            }
        }
        return true;
    }

    /** Loading a library that was cut short would crash the JVM. */
    private boolean isWhole(Path folder, String name) throws IOException {
        Path file = folder.resolve(name);
        return Files.isRegularFile(file) && Files.size(file) == open(name).getContentLengthLong();
    }

    private void copyMissing(Path folder) throws IOException {
        for (String name : libraries()) {
            if (!isWhole(folder, name)) {
                try (InputStream in = open(name).getInputStream()) {
                    AtomicFile.write(folder.resolve(name), sink -> copy(in, sink));
                }
            }
        }
    }

    private static void copy(InputStream in, AtomicFile.Sink sink) throws IOException {
        byte[] piece = new byte[PIECE_BYTES];
        for (int length = in.read(piece); length >= 0; length = in.read(piece)) {
            sink.write(ByteBuffer.wrap(piece, 0, length));
        }
    }

    private URLConnection open(String name) throws IOException {
        URL url = loader.getResource(RESOURCES + name);
        if (url == null) {
            throw new DeviceException("tilesmith-nvrtc lacks " + name + ": install that artifact again");
        }
        return url.openConnection();
    }
}
