package dev.tilesmith.runtime.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.DeviceException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class NvrtcTest {
    private static final String SOURCE = "extern \"C\" __global__ void k(float* p) { *p *= 3; }";

    @TempDir
    private Path folder;

    private static String variant(int number) {
        return SOURCE.replace("3", Integer.toString(number));
    }

    private List<Path> stored() throws IOException {
        try (var files = Files.list(folder.resolve("cubins"))) {
            return files.toList();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"sm_80", "sm_90a", "sm_120"})
    void compilesToMachineCodeWithAReport(String architecture) {
        Cubin cubin = Nvrtc.compile(SOURCE, architecture);
        assertThat(cubin.image()).startsWith(0x7f, 'E', 'L', 'F');
        assertThat(cubin.log()).contains(architecture);
        assertThat(cubin.resources("k").orElseThrow().registers()).isPositive();
        assertThat(cubin.resources("other")).isEmpty();
    }

    @Test
    void reportsLocalMemory() {
        String source = "extern \"C\" __global__ void k(int* p) { volatile int a[64]; a[p[0]] = 1; *p = a[p[1]]; }";
        assertThat(Nvrtc.compile(source, "sm_80").resources("k").orElseThrow().spillBytes())
                .isEqualTo(256);
    }

    @Test
    void threadsCompileAtOnce() {
        List<byte[]> images = IntStream.range(0, 8)
                .parallel()
                .mapToObj(_ -> Nvrtc.compile(SOURCE, "sm_80").image())
                .toList();
        assertThat(images).allMatch(image -> Arrays.equals(image, images.getFirst()));
    }

    @Test
    void errorsTakeOneLine() {
        String badInstruction = "extern \"C\" __global__ void k() { asm volatile(\"nonsense;\"); }";
        assertThatThrownBy(() -> Nvrtc.compile(badInstruction, "sm_90a"))
                .isInstanceOf(DeviceException.class)
                .hasMessageMatching("NVRTC_ERROR_\\w+ for sm_90a: .*nonsense.*");
        assertThatThrownBy(() -> Nvrtc.compile(SOURCE, "compute_90")).isInstanceOf(InputException.class);
        assertThatThrownBy(() -> Nvrtc.compile(SOURCE, "sm_99")).hasMessageContaining("not know sm_99");
        assertThatThrownBy(() -> NvrtcLibrary.versionIn(folder)).hasMessageMatching(".*TILESMITH_NVRTC.*");
    }

    @Test
    void aRecipeFindsItsKernelWithoutTheSource() throws Exception {
        CubinCache cache = new CubinCache(folder, 1 << 20);
        Cubin cubin = cache.compile(SOURCE, "sm_80");
        cache.remember("recipe", SOURCE, "sm_80", new CubinCache.Kernel(cubin, 128, 4096));
        assertThat(cache.find("recipe", "sm_80").orElseThrow())
                .returns(cubin.image(), kernel -> kernel.cubin().image())
                .returns(128, CubinCache.Kernel::threads)
                .returns(4096, CubinCache.Kernel::sharedBytes);
        assertThat(cache.find("other", "sm_80")).isEmpty();
        assertThat(cache.find("recipe", "sm_90a")).isEmpty();
        cache.clear();
        assertThat(cache.find("recipe", "sm_80")).isEmpty();
    }

    @Test
    void theCacheKeysOnSourceAndArchitecture() {
        Cubin compiled = new CubinCache(folder, 1 << 20).compile(SOURCE, "sm_80");
        CubinCache later = new CubinCache(folder, 1 << 20);
        Cubin read = later.compile(SOURCE, "sm_80");
        assertThat(read.isFromCache()).isTrue();
        assertThat(read.image()).isEqualTo(compiled.image());
        assertThat(read.resources("k")).isEqualTo(compiled.resources("k"));
        assertThat(later.compile(SOURCE, "sm_90a").isFromCache()).isFalse();
        assertThat(later.compile(variant(4), "sm_80").isFromCache()).isFalse();
    }

    @Test
    void aDamagedEntryIsCompiledAgain() throws IOException {
        CubinCache cache = new CubinCache(folder, 1 << 20);
        cache.compile(SOURCE, "sm_80");
        Path file = stored().getFirst();
        byte[] flipped = Files.readAllBytes(file);
        flipped[flipped.length / 2] ^= 1;
        for (byte[] damage : List.of(flipped, Arrays.copyOf(flipped, 100), new byte[0])) {
            Files.write(file, damage);
            assertThat(cache.compile(SOURCE, "sm_80").isFromCache()).isFalse();
            assertThat(cache.compile(SOURCE, "sm_80").isFromCache()).isTrue();
        }
    }

    @Test
    void theLeastRecentlyUsedEntryGoes() throws IOException {
        CubinCache roomy = new CubinCache(folder, 1 << 20);
        roomy.compile(variant(3), "sm_80");
        roomy.compile(variant(5), "sm_80");
        stored().forEach(file -> file.toFile().setLastModified(1000));
        CubinCache tight = new CubinCache(folder, roomy.sizeBytes() * 5 / 4);
        tight.compile(variant(3), "sm_80");
        tight.compile(variant(7), "sm_80");
        assertThat(stored()).hasSize(2);
        assertThat(tight.compile(variant(3), "sm_80").isFromCache()).isTrue();
        tight.clear();
        assertThat(tight.sizeBytes()).isZero();
    }

    @Test
    void anUnusableFolderStillCompiles() throws IOException {
        Path file = Files.createFile(folder.resolve("file"));
        assertThat(new CubinCache(file, 1 << 20).compile(SOURCE, "sm_80").image())
                .isNotEmpty();
    }
}
