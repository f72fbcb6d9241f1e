package dev.tilesmith.runtime;

import static dev.tilesmith.ir.DType.F32;
import static dev.tilesmith.ir.DType.I32;
import static dev.tilesmith.ir.DType.I64;
import static dev.tilesmith.runtime.Programs.ramp;
import static dev.tilesmith.runtime.Programs.times;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilesmith.dsl.Program;
import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.InputException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What calls do on every device. */
abstract class CallContract {
    @AutoClose
    final Device device;

    final Program scale = new Programs.Scale();
    final Operator cube = new Operator("cube", new Programs.Cube(), new Programs.CubeBackward());

    CallContract(Device device) {
        this.device = device;
        device.setTuningPolicy(TuningPolicy.NEVER);
    }

    static float[] result(Call call) {
        try (Tensors outputs = call.run()) {
            return outputs.get("y").toFloats();
        }
    }

    @Test
    void anOptionalOutputCanBeDeclinedAndNoOther() {
        Call call = device.call(new Programs.Multiples()).with("x", Programs.ramp(device, 2));
        try (Tensors fewer = call.produce("z", false).run();
                Tensors all = call.produce("z", true).run()) {
            assertThat(fewer.asMap()).containsOnlyKeys("y");
            assertThat(fewer.get("y").toFloats()).containsExactly(2, 4);
            assertThat(all.get("z").toFloats()).containsExactly(3, 6);
            assertThatThrownBy(call.with("z", all.get("z")).produce("z", false)::run)
                    .hasMessageContaining("do one or the other");
        }
        assertThatThrownBy(() -> call.produce("y", false)).hasMessageContaining("no optional output 'y'; use z");
    }

    @Test
    void scalarsAndFlagsChangeFromRunToRun() {
        Call call = device.call(scale).with("x", ramp(device, 2, 35, 8));
        assertThat(result(call)).isEqualTo(times(2, ramp(560)));
        assertThat(result(call.scalar("factor", 3))).isEqualTo(times(3, ramp(560)));
        assertThat(result(call.scalar("factor", -5))).isEqualTo(times(-5, ramp(560)));
        assertThat(result(call.flag("negate", true))).isEqualTo(times(5, ramp(560)));
    }

    @Test
    void viewsOfOneShapeAndAnyAlignmentWork() {
        DeviceTensor wide = ramp(device, 2, 5, 16);
        for (DeviceTensor x : List.of(
                wide.slice(2, 0, 8), wide.slice(2, 1, 9), ramp(device, 2, 8, 5).transpose(1, 2))) {
            assertThat(result(device.call(scale).with("x", x))).isEqualTo(times(2, x.toFloats()));
        }
    }

    @Test
    void aSuppliedOutputIsWrittenAndStaysOpen() {
        DeviceTensor x = ramp(device, 1, 3, 4), y = device.zeros(F32, 1, 3, 4);
        device.call(scale).with("x", x).with("y", y).run().close();
        assertThat(y.toFloats()).isEqualTo(times(2, ramp(12)));
        device.call(scale).with("x", x).with("y", x).run().close();
        assertThat(x.toFloats()).isEqualTo(times(2, ramp(12)));
    }

    @Test
    void interleavedSlicesDoNotOverlap() {
        DeviceTensor fused = ramp(device, 1, 2, 4);
        device.call(scale)
                .with("x", fused.slice(2, 0, 2))
                .with("y", fused.slice(2, 2, 4))
                .run()
                .close();
        assertThat(fused.toFloats()).containsExactly(1, 2, 2, 4, 5, 6, 10, 12);
    }

    @Test
    void overlappingOutputsAreRefused() {
        DeviceTensor x = ramp(device, 1, 4, 4);
        Call call = device.call(scale).with("x", x.slice(2, 0, 2));
        assertThatThrownBy(call.with("y", x.slice(2, 1, 3))::run).hasMessageContaining("overlaps 'x'");
        assertThatThrownBy(call.with("x", x).with("y", x.transpose(1, 2))::run).hasMessageContaining("overlaps 'x'");
        assertThatThrownBy(call.with("y", device.zeros(F32, 1, 1, 4).expand(1, 4))::run)
                .hasMessageContaining("its elements overlap");
        assertThatThrownBy(call.with("y", x).save()::run).hasMessageContaining("cannot replace 'x'");
        assertThat(x.toFloats()).isEqualTo(ramp(16));
    }

    @ParameterizedTest
    @CsvSource({"0 5,ends at 5", "1 8,starts at 1", "0 6 4 8,falls from 6 to 4", "0 9,ends at 9"})
    void badOffsetsAreRefused(String offsets, String fault) {
        long[] values =
                Arrays.stream(offsets.split(" ")).mapToLong(Long::parseLong).toArray();
        for (DType dtype : List.of(I32, I64)) {
            Call call = device.call(scale).with("x", ramp(device, 1, 8, 4));
            call.with("cu_seqlens", device.allocate(dtype, values.length).upload(values));
            assertThatThrownBy(call::run)
                    .isInstanceOf(InputException.class)
                    .hasMessageContainingAll(fault, "from 0 to T = 8");
        }
    }

    @Test
    void offsetsAreCheckedAgainWhenTheyChange() {
        DeviceTensor offsets = device.allocate(I32, 3).upload(new int[] {0, 0, 8});
        DeviceTensor bad = device.allocate(I32, 3).upload(new int[] {0, 9, 8});
        Call call = device.call(scale).with("x", ramp(device, 1, 8, 4)).with("cu_seqlens", offsets);
        call.run().close();
        offsets.copyFrom(bad);
        assertThatThrownBy(call::run).hasMessageContaining("falls");
        offsets.slice(0, 1, 2).upload(new int[] {3});
        call.run().close();
        device.borrow(offsets.address(), I32, new long[] {3}, new long[] {1}).copyFrom(bad);
        assertThatThrownBy(call::run).hasMessageContaining("falls");
    }

    @Test
    void anEmptyProblemLaunchesNothing() {
        Call call = device.call(scale).with("x", device.allocate(F32, 2, 0, 4));
        assertThat(result(call)).isEmpty();
        assertThat(call.timeLaunches(1)).isEmpty();
    }

    @Test
    void strangersAreRefused() {
        try (Device other = Device.cpu()) {
            Call call = device.call(scale);
            assertThatThrownBy(() -> call.with("x", ramp(other, 1))).hasMessageContaining("another");
            assertThatThrownBy(() -> call.on(other.defaultStream())).hasMessageContaining("another");
            assertThatThrownBy(() -> call.flag("factor", true)).hasMessageContaining("use negate");
            assertThatThrownBy(call.with("z", ramp(device, 1))::run).hasMessageContaining("no tensor 'z'");
        }
    }

    @Test
    void aConfigurationCanBeForced() {
        Call call = device.call(scale).with("x", ramp(device, 1, 70, 4));
        assertThat(call.configuration(Map.of("ROWS", 64)).plan().configuration())
                .containsEntry("ROWS", 64);
        assertThat(result(call)).isEqualTo(times(2, ramp(280)));
        assertThat(call.buildAll()).hasSize(3).allMatch(each -> each.misfit().isEmpty());
        assertThatThrownBy(call.configuration(Map.of("ROWS", 7))::run).hasMessageContaining("one of");
    }

    @Test
    void aWarmCallAllocatesNothingAndLeaksNothing() {
        Call call = device.call(cube.forward()).with("x", ramp(device, 3));
        assertThat(result(call)).containsExactly(1, 8, 27);
        MemoryUsage warm = device.memory();
        for (int i = 0; i < 10; i++) {
            call.run().close();
        }
        assertThat(device.memory()).isEqualTo(warm);
        assertThat(call.workspaceBytes()).isEqualTo(12);
    }

    @Test
    void anOperatorRunsBackwardWhenGivenAGradient() {
        DeviceTensor x = ramp(device, 3), dy = ramp(device, 3);
        long used = device.memory().usedBytes();
        try (Tensors out = cube.run(device, Map.of("x", x), Map.of(), Set.of())) {
            assertThat(out.asMap()).containsOnlyKeys("y");
        }
        try (Tensors out = cube.run(device, Map.of("x", x, "dy", dy), Map.of("clip", 50f), Set.of())) {
            assertThat(out.asMap()).containsOnlyKeys("y", "dx");
            assertThat(out.get("dx").toFloats()).containsExactly(3, 24, 50);
        }
        Map<String, DeviceTensor> misshapen = Map.of("x", x, "dy", dy.slice(0, 0, 2));
        assertThatThrownBy(() -> cube.run(device, misshapen, Map.of(), Set.of()))
                .hasMessageContaining("'dy' has shape [2]");
        assertThatThrownBy(() -> cube.run(device, Map.of("x", x, "y", dy), Map.of(), Set.of()))
                .hasMessage("cube: there is no tensor 'y'; use x, dy");
        assertThat(device.memory().usedBytes()).isEqualTo(used);
    }

    @Test
    void workMovesBetweenStreamsAndThreads() throws Exception {
        DeviceTensor x = ramp(device, 1, 100, 8);
        Callable<float[]> work = () -> {
            try (Stream first = device.newStream();
                    Stream second = device.newStream();
                    Tensors twice = device.call(scale).on(first).with("x", x).run()) {
                return result(device.call(scale).on(second).with("x", twice.get("y")));
            }
        };
        try (ExecutorService platform = Executors.newFixedThreadPool(2);
                ExecutorService virtual = Executors.newVirtualThreadPerTaskExecutor()) {
            for (var done : List.of(platform.submit(work), platform.submit(work), virtual.submit(work))) {
                assertThat(done.get()).isEqualTo(times(4, ramp(800)));
            }
        }
    }

    @Test
    void timingGivesASampleForEachRepeat() {
        Call call = device.call(cube.forward()).with("x", ramp(device, 3));
        assertThat(device.time(3, () -> call.run().close()).samples())
                .hasSize(3)
                .allMatch(ms -> ms > 0);
        assertThat(call.timeLaunches(2)).containsOnlyKeys("cube_forward_square", "cube_forward_finish");
    }

    @Test
    void poisonShowsWhatIsLeftUnwritten() {
        Call call = device.call(new Programs.Faulty(Programs.Faulty.RIGHT, Programs.Faulty.HALF_WRITTEN))
                .with("x", ramp(device, 512))
                .poisoned();
        assertThat(result(call.configuration(Map.of()))[511]).isEqualTo(1024);
        assertThat(result(call.configuration(Map.of("FAULT", Programs.Faulty.HALF_WRITTEN)))[511])
                .isNaN();
    }

    @Test
    void specialConstantsSurvive() {
        Call call = device.call(new Programs.Constants())
                .with("floats", device.zeros(F32, Programs.Constants.FLOATS.length));
        try (Tensors out = call.run()) {
            assertThat(Arrays.toString(out.get("floats").toFloats()))
                    .isEqualTo(Arrays.toString(Programs.Constants.FLOATS));
            assertThat(out.get("longs").toLongs()).containsExactly(Long.MIN_VALUE, Long.MAX_VALUE);
        }
    }
}
