package dev.tilesmith.runtime.safetensors;

import static dev.tilesmith.ir.DType.BF16;
import static dev.tilesmith.ir.DType.F16;
import static dev.tilesmith.ir.DType.F32;
import static dev.tilesmith.ir.DType.I64;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Tensors;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class SafetensorsTest {
    private static final String X = "'x':{'dtype':'F32','shape':[2],'data_offsets':[0,8]}";

    @TempDir
    private Path folder;

    @AutoClose
    private final Device device = Device.cpu();

    private Path file() {
        return folder.resolve("t.safetensors");
    }

    private static byte[] bytes(String header, int dataBytes) {
        byte[] json = header.replace('\'', '"').getBytes(UTF_8);
        ByteBuffer file = ByteBuffer.allocate(8 + json.length + dataBytes).order(ByteOrder.LITTLE_ENDIAN);
        return file.putLong(json.length).put(json).array();
    }

    private Tensors read(byte[] content) throws IOException {
        return Safetensors.read(Files.write(file(), content), device);
    }

    @Test
    void viewsScalarsAndEmptyTensorsSurvive() {
        DeviceTensor matrix = device.allocate(BF16, 1, 3).upload(new float[] {1, 2, 3});
        Safetensors.write(
                file(),
                Map.of(
                        "a \"view\" é", matrix.expand(0, 2).transpose(0, 1),
                        "scalar", device.allocate(I64).upload(new long[] {-5}),
                        "empty", device.allocate(F32, 0, 7)),
                Map.of("format", "pt"));
        Tensors read = Safetensors.read(file(), device);
        assertThat(read.get("a \"view\" é").toFloats()).containsExactly(1, 1, 2, 2, 3, 3);
        assertThat(read.get("scalar").toLongs()).containsExactly(-5);
        assertThat(read.get("empty").shape()).containsExactly(0, 7);
        assertThat(Safetensors.metadata(file())).isEqualTo(Map.of("format", "pt"));
    }

    @Test
    void writesTheFormatsBytes() {
        Safetensors.write(file(), Map.of("x", device.zeros(F32, 2)));
        assertThat(file()).hasBinaryContent(bytes("{" + X + "}  ", 8));
    }

    @Test
    void readsAnySpacingAndAlignment() throws IOException {
        Tensors read = read(bytes("{\r\n  '__metadata__': null,\r\n  " + X + "\r\n} ", 8));
        assertThat(read.get("x").toFloats()).containsExactly(0, 0);
    }

    @Test
    void filesOverTwoGibibytesWork() {
        DeviceTensor row = device.zeros(I64, 1, 1 << 20);
        row.slice(1, (1 << 20) - 1, 1 << 20).upload(new long[] {9});
        DeviceTensor tail = device.allocate(F16, 1).upload(new float[] {7});
        Safetensors.write(file(), Map.of("large", row.expand(0, 257), "tail", tail));
        Tensors read = Safetensors.read(file(), device);
        assertThat(read.get("large").select(1, (1 << 20) - 1).toLongs())
                .hasSize(257)
                .containsOnly(9);
        assertThat(read.get("tail").toFloats()).containsExactly(7);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
          {X}                                                           | 7 | but 7 follow
          {X}                                                           | 9 | but 9 follow
          {X,X}                                                         | 8 | Duplicate
          {X} {}                                                        | 8 | not valid JSON
          [1]                                                           | 0 | not a JSON object
          {'__metadata__':{'a':1}}                                      | 0 | metadata
          {X,'y':{'dtype':'F32','shape':[1],'data_offsets':[4,8]}}      | 8 | overlaps
          {'x':{'dtype':'F64','shape':[1],'data_offsets':[0,8]}}        | 8 | convert it
          {'x':{'dtype':'F32','shape':[3],'data_offsets':[0,8]}}        | 8 | do not match
          {'x':{'dtype':'F32','shape':[-2],'data_offsets':[0,8]}}       | 8 | no valid shape
          {'x':{'dtype':'F32','shape':[2.0],'data_offsets':[0,8]}}      | 8 | no valid shape
          {'x':{'dtype':'F32','shape':[4611686018427387904],'data_offsets':[0,0]}} | 0 | impossible
          {'x\\ny':3}                                                   | 0 | no dtype
          """)
    void damageIsNamedInOneLine(String header, int dataBytes, String cause) {
        assertThatThrownBy(() -> read(bytes(header.replace("X", X), dataBytes)))
                .isInstanceOf(InputException.class)
                .hasMessageContainingAll(file().toString(), cause)
                .hasMessageNotContaining("\n");
    }

    @Test
    void limitsAndWrongPathsAreNamed() {
        assertThatThrownBy(() -> Safetensors.read(file(), device)).hasMessageContaining("no such file");
        assertThatThrownBy(() -> Safetensors.read(folder, device)).hasMessageContaining("folder");
        assertThatThrownBy(() -> read(new byte[0])).hasMessageContaining("only 0 bytes");
        assertThatThrownBy(() -> read(bytes(" ".repeat(Header.MOST_BYTES) + "{}", 0)))
                .hasMessageContaining("the limit is 16777216");
        assertThatThrownBy(() -> Safetensors.write(folder, Map.of())).isInstanceOf(InputException.class);
    }

    @Test
    void mutatedFilesAreReadOrRefusedInOneLine() throws IOException {
        byte[] valid = bytes("{" + X + ",'y':{'dtype':'I64','shape':[1,1],'data_offsets':[8,16]}}", 16);
        byte[] likely = "0123456789-e.[]{},:\"\\\n".getBytes(UTF_8);
        Random random = new Random(1);
        int refused = 0;
        for (int i = 0; i < 2000; i++) {
            byte[] mutant = Arrays.copyOf(valid, i % 10 == 0 ? 1 + random.nextInt(200) : valid.length);
            for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
                mutant[random.nextInt(mutant.length)] =
                        random.nextBoolean() ? (byte) random.nextInt() : likely[random.nextInt(likely.length)];
            }
            try (Tensors read = read(mutant)) {
                assertThat(read.asMap().values().stream()
                                .mapToLong(DeviceTensor::bytes)
                                .sum())
                        .isEqualTo(16);
            } catch (InputException e) {
                assertThat(e.getMessage()).hasLineCount(1);
                refused++;
            }
        }
        assertThat(refused).isBetween(1000, 1999);
        assertThat(device.memory().usedBytes()).isZero();
    }

    @Test
    void aFailedWriteLeavesTheOldFile() throws IOException {
        Files.writeString(file(), "old");
        DeviceTensor closed = device.zeros(F32, 2);
        closed.close();
        assertThatThrownBy(() -> Safetensors.write(file(), Map.of("x", closed)))
                .isInstanceOf(IllegalStateException.class);
        assertThat(file()).hasContent("old");
        assertThat(folder.toFile().list()).hasSize(1);
    }

    @Test
    void aWriteKeepsLinksAndPermissions() throws IOException {
        var secret = PosixFilePermissions.fromString("rw-------");
        Files.setPosixFilePermissions(Files.createFile(file()), secret);
        Path link = Files.createSymbolicLink(folder.resolve("link"), file());
        Safetensors.write(link, Map.of("x", device.zeros(F32, 2)));
        assertThat(link).isSymbolicLink();
        assertThat(Safetensors.read(file(), device).has("x")).isTrue();
        assertThat(Files.getPosixFilePermissions(file())).isEqualTo(secret);
    }

    /** The file was saved, with metadata, by version 0.7.0 of the Python package. */
    @Test
    void readsWhatPythonWrote() throws IOException {
        try (var python = getClass().getResourceAsStream("python.safetensors");
                Tensors tensors = read(python.readAllBytes())) {
            assertThat(tensors.get("x").select(1, 0).toFloats()).containsExactly(1.5f, 0.25f);
            assertThat(tensors.get("half").toFloats()).containsExactly(0.5f, -3);
            assertThat(tensors.get("cu_seqlens").toLongs()).containsExactly(0, 1L << 40);
            assertThat(tensors.get("count").toInts()).containsExactly(7);
            assertThat(tensors.get("empty").shape()).containsExactly(0, 3);
        }
    }
}
