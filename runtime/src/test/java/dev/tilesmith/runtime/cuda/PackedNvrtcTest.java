package dev.tilesmith.runtime.cuda;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

final class PackedNvrtcTest {
    private static final Map<String, String> CONTENT =
            Map.of("version", "12.3\n", "libnvrtc.so.12", "compiler", "libnvrtc-builtins.so.12.3", "b");

    @TempDir
    private Path folder;

    /** Compiles a kernel with nothing but the class path to go by. */
    static final class Application {
        static void main() {
            Nvrtc.compile("extern \"C\" __global__ void k() {}", "sm_80")
                    .resources("k")
                    .orElseThrow();
            System.out.print(Nvrtc.folder().orElseThrow());
        }
    }

    private PackedNvrtc standIn() throws IOException {
        Path jar = folder.resolve("with space.jar");
        try (var zip = new ZipOutputStream(Files.newOutputStream(jar))) {
            for (var file : CONTENT.entrySet()) {
                zip.putNextEntry(new ZipEntry(PackedNvrtc.RESOURCES + file.getKey()));
                zip.write(file.getValue().getBytes(UTF_8));
            }
        }
        return PackedNvrtc.find(new URLClassLoader(new URL[] {jar.toUri().toURL()}, null))
                .orElseThrow();
    }

    @Test
    void unpacksOnceAndReplacesWhatWasCutShort() throws IOException {
        PackedNvrtc packed = standIn();
        Path unpacked = packed.unpack(folder);
        assertThat(NvrtcLibrary.versionIn(unpacked)).isEqualTo(packed.version()).isEqualTo("12.3");
        Path whole = unpacked.resolve("libnvrtc-builtins.so.12.3");
        Files.setLastModifiedTime(whole, FileTime.fromMillis(1000));
        Path cut = Files.writeString(unpacked.resolve("libnvrtc.so.12"), "comp");

        assertThat(packed.unpack(folder)).isEqualTo(unpacked);
        assertThat(cut).hasContent("compiler");
        assertThat(Files.getLastModifiedTime(whole).toMillis()).isEqualTo(1000);
    }

    @Test
    void anUnusableCacheGivesATemporaryCopy() throws IOException {
        Path file = Files.createFile(folder.resolve("file"));
        assertThat(standIn().unpack(file).resolve("libnvrtc.so.12")).hasContent("compiler");
    }

    @Test
    void isAbsentWithoutItsArtifact() {
        assertThat(PackedNvrtc.find(ClassLoader.getPlatformClassLoader())).isEmpty();
    }

    @Test
    void processesThatStartTogetherShareOneCopy() throws IOException, InterruptedException {
        ProcessBuilder java = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--enable-native-access=ALL-UNNAMED",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Application.class.getName())
                .redirectErrorStream(true);
        java.environment().remove("TILESMITH_NVRTC");
        java.environment().put("TILESMITH_CACHE", folder.toString());
        List<Process> processes = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            processes.add(java.start());
        }
        for (Process process : processes) {
            String printed = new String(process.getInputStream().readAllBytes(), UTF_8);
            assertThat(process.waitFor()).as(printed).isZero();
            assertThat(Path.of(printed)).startsWith(folder).isDirectoryNotContaining("glob:**.tmp");
        }
    }
}
