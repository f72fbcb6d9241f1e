package dev.tilesmith.runtime;

import static dev.tilesmith.runtime.CallContract.result;
import static dev.tilesmith.runtime.Programs.Faulty.HALF_WRITTEN;
import static dev.tilesmith.runtime.Programs.Faulty.ONE_WRONG;
import static dev.tilesmith.runtime.Programs.Faulty.RIGHT;
import static dev.tilesmith.runtime.Programs.ramp;
import static dev.tilesmith.runtime.Programs.times;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilesmith.autotune.Lookup;
import dev.tilesmith.autotune.SweepOptions;
import dev.tilesmith.autotune.Trial;
import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Binding;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What tuning does on every device that is tuned. */
abstract class TuningContract {
    @TempDir
    Path cache;

    @AutoClose
    Device device;

    final Program scale = new Programs.Scale();

    /** A device that shares nothing with earlier ones but {@link #cache}. */
    abstract Device open();

    @BeforeEach
    void openDevice() {
        device = open();
        device.setTuningPolicy(TuningPolicy.MISS);
    }

    Call scale(Device on, long length) {
        return on.call(scale).with("x", ramp(on, 1, length, 8));
    }

    @Test
    void aSecondDeviceTimesAndCompilesNothing() {
        Map<String, Integer> winner = scale(device, 100).plan().configuration();
        assertThat(device.statistics().sweeps()).isOne();
        try (Device second = open()) {
            second.setTuningPolicy(TuningPolicy.FAIL);
            assertThat(result(scale(second, 99))).isEqualTo(times(2, ramp(99 * 8)));
            assertThat(scale(second, 99).plan().configuration()).isEqualTo(winner);
            assertThat(second.statistics())
                    .returns(0L, Statistics::samples)
                    .returns(0L, Statistics::compiles)
                    .returns(1L, Statistics::winnerHits);
        }
    }

    @Test
    void aWinnerIsFoundWithoutTensorsOrKernels() {
        Binding binding =
                Binding.of(scale.signature(), Map.of("x", Binding.Given.of(DType.F32, 1, 100, 8)), Set.of(), false);
        assertThat(device.winner(scale, binding)).isInstanceOf(Lookup.Miss.class);
        Call call = scale(device, 100);
        call.sweep(SweepOptions.FULL);
        try (Device second = open()) {
            assertThat(second.winner(scale, binding))
                    .isInstanceOf(Lookup.Hit.class)
                    .isEqualTo(call.winner());
            assertThat(second.statistics()).returns(0L, Statistics::compiles).returns(0L, Statistics::cubinHits);
            assertThat(second.memory().usedBytes()).isZero();
        }
    }

    @Test
    void lengthsOfOneClassShareASweepAndAKernel() {
        scale(device, 2048).run().close();
        Statistics first = device.statistics();
        for (int length = 1025; length < 1225; length++) {
            scale(device, length).plan();
        }
        assertThat(device.statistics()).isEqualTo(first);
        scale(device, 1024).plan();
        assertThat(new TuningCache(cache).list())
                .extracting(winner -> winner.key().shapeClass())
                .containsExactlyInAnyOrder("D=8 length<=2048", "D=8 length<=1024");
    }

    @Test
    void threadsThatMissTogetherShareASweep() throws Exception {
        Callable<float[]> work = () -> result(scale(device, 50));
        try (ExecutorService threads = Executors.newFixedThreadPool(8)) {
            for (Future<float[]> done : threads.invokeAll(Collections.nCopies(8, work))) {
                assertThat(done.get()).isEqualTo(times(2, ramp(400)));
            }
        }
        assertThat(device.statistics().sweeps()).isOne();
    }

    @Test
    void tuningLeavesTheCallersDataAlone() {
        DeviceTensor x = ramp(device, 1000), y = ramp(device, 1000), inPlace = ramp(device, 1, 9, 8);
        long used = device.memory().usedBytes();
        device.call(new Programs.Accumulate()).with("x", x).with("y", y).run().close();
        device.call(scale).with("x", inPlace).with("y", inPlace).run().close();
        assertThat(device.statistics().sweeps()).isEqualTo(2);
        assertThat(y.toFloats()).isEqualTo(times(2, ramp(1000)));
        assertThat(inPlace.toFloats()).isEqualTo(times(2, ramp(72)));
        assertThat(device.memory().usedBytes()).isEqualTo(used);
    }

    @ParameterizedTest
    @ValueSource(strings = {"F32", "BF16"})
    void wrongConfigurationsAreRejectedEvenAsTheDefault(DType dtype) {
        DeviceTensor x = device.allocate(dtype, 1000).upload(ramp(1000));
        Program lateFaults = new Programs.Faulty(RIGHT, HALF_WRITTEN, ONE_WRONG);
        List<Trial> trials =
                device.call(lateFaults).with("x", x).sweep(SweepOptions.FULL).trials();
        assertThat(trials.get(0).status()).isEqualTo(Trial.Status.FINALIST);
        assertThat(trials.get(1).reason()).contains("'y' has unwritten or invalid elements");
        assertThat(trials.get(2).reason()).contains("'y' differs by", "FAULT=0");

        Call badDefault = device.call(new Programs.Faulty(HALF_WRITTEN, RIGHT)).with("x", x);
        assertThat(result(badDefault)).isEqualTo(times(2, x.toFloats()));
    }

    @Test
    void policiesDecideWhatAMissDoes() {
        device.setTuningPolicy(TuningPolicy.NEVER);
        assertThat(scale(device, 5).plan().configuration()).containsEntry("ROWS", 32);
        device.setTuningPolicy(TuningPolicy.FAIL);
        assertThatThrownBy(scale(device, 5)::run).hasMessageContainingAll("scale", "tilesmith tune");
        assertThat(device.statistics().samples()).isZero();
        Trial winner = scale(device, 5).sweep(SweepOptions.FULL).winner();
        assertThat(scale(device, 5).plan().configuration()).isEqualTo(winner.configuration());
    }

    @Test
    void aCallMayTuneWhileItIsCapturedAndTheSweepIsNotReplayed() {
        DeviceTensor x = ramp(device, 1000), y = ramp(device, 1000);
        long used = device.memory().usedBytes();
        try (Graph graph = device.capture(
                device.call(new Programs.Accumulate()).with("x", x).with("y", y)::run)) {
            assertThat(device.statistics().sweeps()).isOne();
            assertThat(device.memory().usedBytes()).isEqualTo(used);
            graph.replay();
        }
        assertThat(y.toFloats()).isEqualTo(times(3, ramp(1000)));
    }

    @Test
    void aCallSaysWhyItHasNoWinner() {
        assertThat(scale(device, 5).winner())
                .isEqualTo(new Lookup.Miss("no winner is stored for this key and shape class"));
        scale(device, 5).sweep(SweepOptions.FULL);
        assertThat(scale(device, 6).winner()).isInstanceOf(Lookup.Hit.class);
    }
}
