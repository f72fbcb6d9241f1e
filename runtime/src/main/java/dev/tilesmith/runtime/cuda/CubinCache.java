package dev.tilesmith.runtime.cuda;

import static java.lang.System.Logger.Level.WARNING;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tilesmith.plan.Digest;
import dev.tilesmith.runtime.files.AtomicFile;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.CRC32;

/**
 * Keeps compiled kernels on disk, up to a size, dropping the least recently used. Threads and processes may share a
 * folder: files appear whole, and one that fails its checksum is a miss.
 *
 * <p>A file holds the CRC-32 of the rest, the log's length, the log and the image. The file of a recipe has no image,
 * and its log names the file that has.
 */
public final class CubinCache {
    /** The default bound: some thousands of kernels. */
    private static final long DEFAULT_BYTES = 1L << 30;

    private static final int FORMAT = 1;
    private static final String RECIPE = "\0recipe "; // No source starts so.
    private static final String SUFFIX = ".kernel";
    private static final int HEADER_BYTES = 2 * Integer.BYTES;

    private final Path folder;
    private final long limitBytes;
    private final AtomicBoolean warned = new AtomicBoolean();

    /** What this object may still store before it lists the folder again, which is slow with thousands of files. */
    private final AtomicLong unlistedAllowance = new AtomicLong();

    private record Entry(File file, long bytes, long lastUsed) {}

    /** A cache in the subfolder {@code cubins} of {@code cacheFolder}. */
    public CubinCache(Path cacheFolder) {
        this(cacheFolder, DEFAULT_BYTES);
    }

    /** The same, with a bound of its own. */
    public CubinCache(Path cacheFolder, long limitBytes) {
        this.folder = cacheFolder.resolve("cubins");
        this.limitBytes = limitBytes;
    }

    /** As {@link Nvrtc#compile}, which runs only if the result is not on disk. */
    public Cubin compile(String source, String architecture) {
        Path file = file(key(source, architecture));
        Optional<Cubin> stored = read(file);
        if (stored.isPresent()) {
            return stored.get();
        }
        Cubin cubin = Nvrtc.compile(source, architecture);
        store(file, cubin);
        return cubin;
    }

    /** A cubin and the size of the blocks that run it. */
    public record Kernel(Cubin cubin, int threads, int sharedBytes) {}

    /** The kernel that was filed under a recipe, which spares the caller making its source. */
    public Optional<Kernel> find(String recipe, String architecture) {
        return read(file(key(RECIPE + recipe, architecture)))
                .map(link -> link.log().split(" ", -1))
                .flatMap(words -> read(file(words[0]))
                        .map(cubin -> new Kernel(cubin, Integer.parseInt(words[1]), Integer.parseInt(words[2]))));
    }

    /** Files a compiled source under a recipe: any text that settles what the source is. */
    public void remember(String recipe, String source, String architecture, Kernel kernel) {
        String link = key(source, architecture) + " " + kernel.threads() + " " + kernel.sharedBytes();
        store(file(key(RECIPE + recipe, architecture)), new Cubin(new byte[0], link, false));
    }

    /** The size of all stored cubins. */
    public long sizeBytes() {
        return entries().stream().mapToLong(Entry::bytes).sum();
    }

    /** Deletes all stored cubins. */
    public void clear() throws IOException {
        shrinkTo(0);
    }

    private Path file(String key) {
        return folder.resolve(key + SUFFIX);
    }

    private static String key(String source, String architecture) {
        String identity = FORMAT + " " + Nvrtc.version() + Nvrtc.options(architecture) + source;
        return Digest.of(identity, Digest.BYTES);
    }

    private static Optional<Cubin> read(Path file) {
        byte[] bytes;
        try {
            bytes = Files.readAllBytes(file);
        } catch (IOException absent) {
            return Optional.empty();
        }
        ByteBuffer header = ByteBuffer.wrap(bytes);
        if (bytes.length < HEADER_BYTES || header.getInt() != checksum(bytes)) {
            return Optional.empty();
        }
        int logBytes = header.getInt();
        file.toFile().setLastModified(System.currentTimeMillis());
        return Optional.of(new Cubin(
                Arrays.copyOfRange(bytes, HEADER_BYTES + logBytes, bytes.length),
                new String(bytes, HEADER_BYTES, logBytes, UTF_8),
                true));
    }

    private void store(Path file, Cubin cubin) {
        byte[] log = cubin.log().getBytes(UTF_8);
        byte[] bytes = new byte[HEADER_BYTES + log.length + cubin.image().length];
        ByteBuffer.wrap(bytes).putInt(0).putInt(log.length).put(log).put(cubin.image());
        ByteBuffer.wrap(bytes).putInt(checksum(bytes));
        try {
            Files.createDirectories(folder);
            AtomicFile.write(file, sink -> sink.write(ByteBuffer.wrap(bytes)));
            if (unlistedAllowance.addAndGet(-bytes.length) < 0) {
                unlistedAllowance.set(limitBytes / 64);
                shrinkTo(limitBytes);
            }
        } catch (IOException e) {
            if (!warned.getAndSet(true)) {
                System.getLogger(CubinCache.class.getPackageName())
                        .log(
                                WARNING,
                                "cannot keep compiled kernels in {0}: set TILESMITH_CACHE to a writable folder",
                                folder);
            }
        }
    }

    private static int checksum(byte[] file) {
        CRC32 crc = new CRC32();
        crc.update(file, Integer.BYTES, file.length - Integer.BYTES);
        return (int) crc.getValue();
    }

    private void shrinkTo(long bytes) throws IOException {
        long total = 0;
        for (Entry entry : entries()) {
            total += entry.bytes();
            if (total > bytes) {
                Files.deleteIfExists(entry.file().toPath());
            }
        }
    }

    /** Newest first. {@link File} answers 0 for what another process deleted meanwhile. */
    private List<Entry> entries() {
        File[] files = folder.toFile().listFiles((_, name) -> name.endsWith(SUFFIX));
        return Arrays.stream(files == null ? new File[0] : files)
                .map(file -> new Entry(file, file.length(), file.lastModified()))
                .sorted(Comparator.comparingLong(Entry::lastUsed).reversed())
                .toList();
    }
}
