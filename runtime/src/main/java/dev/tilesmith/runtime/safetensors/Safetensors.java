package dev.tilesmith.runtime.safetensors;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Tensors;
import dev.tilesmith.runtime.files.AtomicFile;
import dev.tilesmith.runtime.safetensors.Header.Entry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;

/**
 * Reads and writes safetensors files of any size. A header may take 16 MiB and a tensor may have 32 axes. A file that
 * cannot be read is an {@link InputException}.
 */
public final class Safetensors {
    private static final long PIECE_BYTES = 16L << 20;

    private Safetensors() {}

    /** Copies every tensor of {@code file} to {@code device}, in the header's order. */
    public static Tensors read(Path file, Device device) {
        return mapped(file, (header, data) -> {
            Tensors tensors = new Tensors();
            try {
                for (Entry entry : header.entries()) {
                    long[] shape =
                            entry.shape().stream().mapToLong(size -> size).toArray();
                    tensors.add(entry.name(), device.allocate(entry.dtype(), shape))
                            .upload(data.asSlice(entry.begin(), entry.end() - entry.begin()));
                }
                return tensors;
            } catch (RuntimeException e) {
                tensors.close();
                throw e;
            }
        });
    }

    /** The free-form text that {@code file} carries beside its tensors. */
    public static Map<String, String> metadata(Path file) {
        return mapped(file, (header, _) -> header.metadata());
    }

    private static <T> T mapped(Path file, BiFunction<Header, MemorySegment, T> reader) {
        if (Files.exists(file) && !Files.isRegularFile(file)) {
            throw new InputException(file + " is a folder or a pipe: name a safetensors file");
        }
        try (FileChannel channel = FileChannel.open(file);
                Arena arena = Arena.ofConfined()) {
            MemorySegment all = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena);
            long headerBytes = headerBytes(all);
            MemorySegment data = all.asSlice(Long.BYTES + headerBytes);
            byte[] json = all.asSlice(Long.BYTES, headerBytes).toArray(JAVA_BYTE);
            return reader.apply(Header.parse(json, data.byteSize()), data);
        } catch (InputException e) {
            throw new InputException(file + ": " + e.getMessage(), e);
        } catch (IOException e) {
            throw new InputException("cannot read " + file + ": " + reason(e), e);
        }
    }

    private static long headerBytes(MemorySegment file) {
        if (file.byteSize() < Long.BYTES) {
            throw Header.damaged("it has only " + file.byteSize() + " bytes");
        }
        long bytes = file.get(JAVA_LONG_UNALIGNED.withOrder(LITTLE_ENDIAN), 0);
        if (bytes < 0 || bytes > file.byteSize() - Long.BYTES) {
            throw Header.damaged("its header would end after the file does");
        }
        requireHeaderLimit(bytes);
        return bytes;
    }

    private static void requireHeaderLimit(long bytes) {
        if (bytes > Header.MOST_BYTES) {
            throw new InputException(
                    "the header takes %s bytes, and the limit is %s: keep fewer tensors or less metadata"
                            .formatted(bytes, Header.MOST_BYTES));
        }
    }

    /** Writes {@code file} without metadata. */
    public static void write(Path file, Map<String, DeviceTensor> tensors) {
        write(file, tensors, Map.of());
    }

    /**
     * Writes {@code file} in one step: on any failure, an existing file stays as it was.
     *
     * @throws InputException if the path cannot be written to
     * @throws UncheckedIOException if writing fails midway, as on a full disk
     */
    public static void write(Path file, Map<String, DeviceTensor> tensors, Map<String, String> metadata) {
        // Widest elements first, so that every tensor is aligned; then by name, for repeatable files.
        var ordered = new ArrayList<>(new TreeMap<>(tensors).entrySet());
        ordered.sort(Comparator.comparingInt(named -> -named.getValue().dtype().bytes()));
        long largest =
                tensors.values().stream().mapToLong(DeviceTensor::bytes).max().orElse(0);
        try (Arena arena = Arena.ofConfined()) {
            byte[] header = new Header(entries(ordered), new TreeMap<>(metadata)).toBytes();
            requireHeaderLimit(header.length);
            MemorySegment buffer = arena.allocate(Math.min(PIECE_BYTES, largest));
            AtomicFile.write(file, sink -> {
                sink.write(ByteBuffer.allocate(8).order(LITTLE_ENDIAN).putLong(0, header.length));
                sink.write(ByteBuffer.wrap(header));
                for (var named : ordered) {
                    writeInPieces(named.getValue(), buffer, sink);
                }
            });
        } catch (FileSystemException e) {
            throw new InputException("cannot write " + file + ": " + reason(e), e);
        } catch (IOException e) {
            throw new UncheckedIOException("cannot write " + file + ": " + reason(e), e);
        }
    }

    private static List<Entry> entries(List<Map.Entry<String, DeviceTensor>> tensors) {
        List<Entry> entries = new ArrayList<>();
        long end = 0;
        for (var named : tensors) {
            DeviceTensor tensor = named.getValue();
            if (named.getKey().equals(Header.METADATA)) {
                throw new InputException("the name " + Header.METADATA + " is reserved: choose another");
            }
            List<Long> shape = Arrays.stream(tensor.shape()).boxed().toList();
            entries.add(new Entry(named.getKey(), tensor.dtype(), shape, end, end + tensor.bytes()));
            end += tensor.bytes();
        }
        return entries;
    }

    private static void writeInPieces(DeviceTensor tensor, MemorySegment buffer, AtomicFile.Sink sink)
            throws IOException {
        if (tensor.bytes() <= buffer.byteSize()) {
            MemorySegment piece = buffer.asSlice(0, tensor.bytes());
            tensor.download(piece);
            sink.write(piece.asByteBuffer());
        } else if (tensor.size(0) == 1) {
            writeInPieces(tensor.squeeze(0), buffer, sink);
        } else {
            long half = tensor.size(0) / 2;
            writeInPieces(tensor.slice(0, 0, half), buffer, sink);
            writeInPieces(tensor.slice(0, half, tensor.size(0)), buffer, sink);
        }
    }

    private static String reason(IOException failure) {
        return switch (failure) {
            case NoSuchFileException _ -> "no such file or folder; check the path";
            case AccessDeniedException _ -> "permission denied; check who may use the file and folder";
            case FileSystemException e when e.getReason() != null -> e.getReason() + "; check the path";
            default -> String.valueOf(failure.getMessage());
        };
    }
}
