package dev.tilesmith.runtime;

import static dev.tilesmith.ir.DType.F32;
import static dev.tilesmith.ir.DType.I64;
import static dev.tilesmith.runtime.Programs.ramp;
import static dev.tilesmith.runtime.Programs.times;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilesmith.dsl.Program;
import dev.tilesmith.plan.InputException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What graphs do on every device. */
abstract class GraphContract {
    @AutoClose
    final Device device;

    private final Program scale = new Programs.Scale(),
            cube = new Programs.Cube(),
            accumulate = new Programs.Accumulate();

    GraphContract(Device device) {
        this.device = device;
    }

    private Call add(DeviceTensor x, DeviceTensor sum) {
        return device.call(accumulate).configuration(Map.of()).with("x", x).with("y", sum);
    }

    @Test
    void aDecodingLoopSeesEachNewInputAndCarriesItsState() {
        DeviceTensor x = device.allocate(F32, 2).upload(new float[] {1, 2}), state = device.zeros(F32, 2);
        long used = device.memory().usedBytes();
        Runnable step = () -> {
            try (Tensors cubed =
                    device.call(cube).configuration(Map.of()).with("x", x).run()) {
                add(cubed.get("y"), state).run();
            }
        };
        try (Graph graph = device.capture(step);
                Stream stream = device.newStream()) {
            assertThat(state.toFloats()).containsExactly(1, 8);
            device.trim();
            // These would get the workspace and the closed output, were the graph not holding them.
            List<DeviceTensor> others = List.of(ramp(device, 2), ramp(device, 2));
            long allocations = device.memory().allocations();
            for (int token = 2; token <= 4; token++) {
                x.upload(new float[] {token, 1});
                graph.replay(token == 3 ? stream : device.defaultStream());
            }
            assertThat(state.toFloats()).containsExactly(1 + 8 + 27 + 64, 8 + 3);
            assertThat(device.memory().allocations()).isEqualTo(allocations);
            assertThat(others).allSatisfy(other -> assertThat(other.toFloats()).containsExactly(1, 2));
            others.forEach(DeviceTensor::close);
        }
        assertThat(device.memory().usedBytes()).isEqualTo(used);
    }

    @Test
    void outputsCopiesAndZerosAreRedoneWithTheScalarsOfTheCapture() {
        DeviceTensor x = ramp(device, 1, 1, 8);
        Call call = device.call(scale).configuration(Map.of()).with("x", x).scalar("factor", 3);
        List<DeviceTensor> sums = new ArrayList<>();
        Graph graph = device.capture(() -> {
            x.copyFrom(call.run().get("y"));
            sums.add(add(x.reshape(8), device.zeros(F32, 8)).run().get("y"));
        });
        call.scalar("factor", 100);
        graph.replay();
        assertThat(sums.getFirst().toFloats()).isEqualTo(times(9, ramp(8)));
        x.close();
        graph.replay();
        graph.close();
        assertThat(sums.getFirst().toFloats()).isEqualTo(times(27, ramp(8)));
        assertThatThrownBy(graph::replay).hasMessage("the graph is closed");
    }

    @Test
    void offsetsAreCheckedBeforeEachReplay() {
        DeviceTensor x = ramp(device, 1, 2, 8), good = device.allocate(I64, 2).upload(new long[] {0, 2});
        DeviceTensor offsets = device.allocate(I64, 2).copyFrom(good);
        Call call = device.call(scale)
                .configuration(Map.of())
                .with("x", x)
                .with("y", x)
                .with("cu_seqlens", offsets);
        assertThatThrownBy(() -> device.capture(
                        () -> call.with("cu_seqlens", offsets.copyFrom(good)).run()))
                .hasMessageContaining("cannot write the offsets");
        try (Graph graph = device.capture(call::run)) {
            graph.replay();
            offsets.copyFrom(good.upload(new long[] {0, 3})).close();
            assertThatThrownBy(graph::replay).isInstanceOf(InputException.class).hasMessageContaining("ends at 3");
        }
        assertThat(x.toFloats()).isEqualTo(times(8, ramp(16)));
    }

    @Test
    void whatAReplayCouldNotRepeatIsRefusedAndLeaksNothing() {
        DeviceTensor x = ramp(device, 2);
        try (Graph empty = device.capture(() -> {})) {
            empty.replay();
            long used = device.memory().usedBytes();
            for (Runnable wrong : List.<Runnable>of(
                    x::toFloats, () -> x.upload(ramp(2)), empty::replay, () -> device.capture(() -> {}))) {
                Runnable calls = () -> {
                    device.zeros(F32, 2).close();
                    wrong.run();
                };
                assertThatThrownBy(() -> device.capture(calls)).hasMessageContaining("while a graph is captured");
            }
            assertThat(device.memory().usedBytes()).isEqualTo(used);
        }
    }

    @Test
    void threadsCaptureOnlyTheirOwnCalls() throws Exception {
        DeviceTensor x = ramp(device, 4);
        Callable<float[]> work = () -> {
            DeviceTensor sum = device.zeros(F32, 4);
            for (int i = 0; i < 10; i++) {
                try (Graph graph = device.capture(add(x, sum)::run)) {
                    graph.replay();
                    device.synchronize();
                }
            }
            return sum.toFloats();
        };
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Future<float[]> done : threads.invokeAll(Collections.nCopies(4, work))) {
                assertThat(done.get()).isEqualTo(times(20, ramp(4)));
            }
        }
    }
}
