package dev.tilesmith.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilesmith.autotune.Platform;
import dev.tilesmith.autotune.SweepOptions;
import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Binding;
import dev.tilesmith.runtime.memory.HostBackend;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tunes without a GPU: the interpreter runs the kernels, and each block takes a millisecond. */
final class HostTuningTest extends TuningContract {
    private final AtomicInteger builds = new AtomicInteger();
    private long mostBlocks;
    private long faultingBlocks;

    private final class ScriptedEngine implements Engine {
        private final Kernels interpreter = HostEngine.interpreting().newKernels();
        private long blocksRun;

        @Override
        public Kernels newKernels() {
            return (launch, addressing) -> {
                builds.incrementAndGet();
                Engine.Kernel kernel = interpreter.build(launch, addressing);
                if (mostBlocks > 0 && launch.kernel().name().startsWith("scale")) {
                    long blocks = launch.blocks().evaluate(Map.of("B", 1L, "T", 128L));
                    UnfitException.checkSharedMemory("scale", 1000 * (int) blocks, 1000 * (int) mostBlocks);
                }
                return (frame, blocks) -> invocation -> {
                    if (blocks == faultingBlocks) {
                        throw new DeviceException(
                                "illegal address in " + launch.kernel().name());
                    }
                    blocksRun += blocks;
                    kernel.bind(frame, blocks).run(invocation);
                };
            };
        }

        @Override
        public Optional<Platform> platform() {
            return Optional.of(new Platform("scripted", "12.9"));
        }

        @Override
        public Timer newTimer(Stream stream) {
            return work -> {
                long before = blocksRun;
                work.run();
                return blocksRun - before;
            };
        }
    }

    @Override
    Device open() {
        return new Device(Device.Kind.CPU, "scripted", new HostBackend(), _ -> new ScriptedEngine(), cache);
    }

    @Test
    void theFastestWinsAndServesNewLengthsWithoutBuilding() {
        assertThat(scale(device, 500).plan().configuration()).containsEntry("ROWS", 128);
        int built = builds.get();
        scale(device, 300).run().close();
        assertThat(builds).hasValue(built);
    }

    @Test
    void configurationsThatDoNotFitAreSkippedWithTheReason() {
        mostBlocks = 2;
        device.setTuningPolicy(TuningPolicy.NEVER);
        assertThat(scale(device, 128).plan().configuration()).containsEntry("ROWS", 64);
        assertThat(scale(device, 128).configuration(Map.of()).plan().configuration())
                .containsEntry("ROWS", 64);
        assertThatThrownBy(scale(device, 128).configuration(Map.of("ROWS", 32))::run)
                .isInstanceOf(UnfitException.class);
        assertThat(scale(device, 128).buildAll().getFirst().misfit()).isPresent();
        assertThat(scale(device, 128)
                        .sweep(SweepOptions.FULL)
                        .trials()
                        .getFirst()
                        .reason())
                .contains("needs 4000 bytes of shared memory, and the limit is 2000");
    }

    @Test
    void aFaultNamesKernelAndConfigurationAndLeavesNothingBehind() {
        faultingBlocks = 2;
        Call call = scale(device, 128);
        long used = device.memory().usedBytes();
        assertThatThrownBy(call::run).hasMessageContainingAll("scale_kernel", "ROWS=64");
        assertThat(new TuningCache(cache).list()).isEmpty();
        assertThat(device.memory().usedBytes()).isEqualTo(used);
    }

    @Test
    void alignmentAndOptionsEnterTheShapeClass() {
        DeviceTensor x = Programs.ramp(device, 1, 3, 10).slice(2, 0, 8);
        device.call(scale).with("x", x).flag("negate", true).plan();
        assertThat(new TuningCache(cache).list().getFirst().key())
                .hasToString("scale {D=8} {x=f32, y=f32} [D=8 negate x:align8 length<=4]");
    }

    @Test
    void theEnvironmentsPolicyIsReadAsPeopleTypeIt() {
        assertThat(TuningPolicy.parse(" Never\r")).isEqualTo(TuningPolicy.NEVER);
        assertThat(TuningPolicy.parse(null)).isEqualTo(TuningPolicy.MISS);
        assertThatThrownBy(() -> TuningPolicy.parse("0")).hasMessageContaining("miss, never or fail");
    }

    /** A device with an empty cache, whose jar ships what {@link #device} has tuned, after an edit. */
    private Device withShipped(UnaryOperator<String> edit) throws IOException {
        Path jar = Files.createTempDirectory(cache, "jar"), resource = jar.resolve(TuningCache.SHIPPED);
        new TuningCache(cache).export(resource);
        Files.writeString(resource, edit.apply(Files.readString(resource)));
        Thread thread = Thread.currentThread();
        ClassLoader usual = thread.getContextClassLoader();
        thread.setContextClassLoader(new URLClassLoader(new URL[] {jar.toUri().toURL()}, null));
        try {
            return new Device(
                    Device.Kind.CPU, "scripted", new HostBackend(), _ -> new ScriptedEngine(), jar.resolve("cache"));
        } finally {
            thread.setContextClassLoader(usual);
        }
    }

    @Test
    void aSimilarCallTakesTheNearestShippedWinner() throws IOException {
        assertThat(scale(device, 64).plan().configuration()).containsEntry("ROWS", 64);
        assertThat(scale(device, 1024).plan().configuration()).containsEntry("ROWS", 128);
        try (Device user = withShipped(text -> text)) {
            int built = builds.get();
            Call call = scale(user, 100).scalar("factor", 3).flag("negate", true);
            call.with("cu_seqlens", user.allocate(DType.I32, 2).upload(new int[] {0, 100}));
            assertThat(call.plan().configuration()).containsEntry("ROWS", 64);
            assertThat(builds).hasValue(built + 1);
            assertThat(scale(user, 400).plan().configuration()).containsEntry("ROWS", 128);
            assertThat(user.statistics().sweeps()).isZero();

            scale(user, 2).plan();
            user.call(scale).with("x", user.zeros(DType.BF16, 1, 64, 8)).plan();
            user.call(scale).with("x", Programs.ramp(user, 1, 64, 16)).plan();
            assertThat(user.statistics().sweeps())
                    .as("for a far size, type and width")
                    .isEqualTo(3);
            user.setTuningPolicy(TuningPolicy.FAIL);
            assertThatThrownBy(call::run).hasMessageContaining("is not tuned");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void callsWithAndWithoutAnOptionalOutputShareTheirWinner(boolean tunedWithIt) throws IOException {
        var program = new Programs.Multiples();
        device.call(program)
                .with("x", Programs.ramp(device, 1001))
                .produce("z", tunedWithIt)
                .plan();

        try (Device again = open();
                Device user = withShipped(text -> text)) {
            for (Device each : List.of(again, user)) {
                each.setTuningPolicy(TuningPolicy.FAIL);
                Call call =
                        each.call(program).with("x", Programs.ramp(each, 1001)).produce("z", !tunedWithIt);
                assertThat(call.plan().configuration()).containsEntry("BLOCK", 512);
            }
            Call near = user.call(program).with("x", Programs.ramp(user, 3000)).produce("z", !tunedWithIt);
            user.setTuningPolicy(TuningPolicy.NEVER);
            assertThat(near.plan().configuration()).containsEntry("BLOCK", 512);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"gpu", "nvrtc", "fingerprint", "search_space"})
    void aNearWinnerOfAnotherPlatformOrSourceIsAMiss(String field) throws IOException {
        scale(device, 64).plan();
        try (Device user = withShipped(text -> text.replace(field + "\": \"", field + "\": \"other"))) {
            scale(user, 100).plan();
            assertThat(user.statistics().sweeps()).isOne();
        }
    }

    @Test
    void precompilingBuildsTheWinnerOrNearWinnerAndNeverTunes() throws IOException {
        scale(device, 64).plan();
        for (int length : new int[] {64, 100, 5000}) {
            try (Device user = withShipped(text -> text)) {
                var x = Map.of("x", Binding.Given.of(DType.F32, 1, length, 8));
                int built = builds.get(), expected = length == 5000 ? built : built + 1;
                user.precompile(scale, Binding.of(scale.signature(), x, Set.of(), false));
                assertThat(builds).hasValue(expected);
                assertThat(user.statistics().sweeps()).isZero();
                if (length < 5000) {
                    scale(user, length).run().close();
                    assertThat(builds).hasValue(expected);
                }
            }
        }
    }

    @Test
    void aWinnerThatDoesNotFitIsPassedOver() throws IOException {
        scale(device, 64).plan();
        mostBlocks = 1;
        try (Device user = withShipped(text -> text)) {
            assertThat(scale(user, 64).plan().configuration()).containsEntry("ROWS", 128);
            assertThat(scale(user, 100).plan().configuration()).containsEntry("ROWS", 128);
        }
    }
}
