package dev.tilesmith.runtime;

import static dev.tilesmith.ir.DType.BF16;
import static dev.tilesmith.ir.DType.F32;
import static dev.tilesmith.ir.DType.I64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.tilesmith.dsl.Program;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.cuda.Gpu;
import dev.tilesmith.runtime.cuda.LoadedKernel;
import dev.tilesmith.runtime.cuda.Nvrtc;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

@NeedsGpu
final class GpuDeviceTest {
    @AutoClose
    private final Device device = Device.cuda(0);

    private final Gpu gpu = (Gpu) device.backend();
    private final Program scale = new Programs.Scale();

    private Call scale(DeviceTensor x) {
        return device.call(scale).configuration(Map.of()).with("x", x);
    }

    @Test
    void aThousandCyclesReturnToTheBaseline() {
        Runnable cycle = () -> {
            try (DeviceTensor x = device.zeros(F32, 1, 65536, 8);
                    Stream stream = device.newStream();
                    Tensors outputs = scale(x).on(stream).run()) {
                assertThatThrownBy(scale(outputs.get("y").select(0, 0))::run).isInstanceOf(InputException.class);
            }
        };
        cycle.run();
        device.trim();
        long free = gpu.freeBytes();
        for (int i = 0; i < 1000; i++) {
            cycle.run();
        }
        device.trim();
        assertThat(device.memory().usedBytes()).isZero();
        // Losing one tensor a cycle would cost 2 GiB; the driver keeps a little for itself.
        assertThat(gpu.freeBytes()).isGreaterThan(free - (64L << 20));
    }

    @Test
    void moreThanTwoToThe31ElementsAreReached() {
        assumeTrue(gpu.freeBytes() > 11L << 30, "needs 11 GiB of GPU memory");
        long length = (1L << 25) + 3;
        DeviceTensor x = device.zeros(BF16, 1, length, 64);
        x.select(1, length - 1).upload(Programs.ramp(64));
        DeviceTensor y = scale(x).run().get("y");
        assertThat(y.select(1, length - 1).toFloats()).isEqualTo(Programs.times(2, Programs.ramp(64)));
        assertThat(y.select(1, 2).toFloats()).containsOnly(0);
        assertThat(Comparison.difference(y, y, device.defaultStream())).isZero();
        assertThat(Comparison.difference(y, x, device.defaultStream())).isCloseTo(0.5, within(0.01));
    }

    @Test
    void aLongChainOfCallsStaysInOrderAcrossStreams() {
        DeviceTensor x = device.zeros(F32, 1, 1 << 20, 32);
        x.select(1, (1 << 20) - 1).upload(Programs.ramp(32));
        try (Stream own = device.newStream();
                Stream other = device.newStream();
                Stream borrowed = device.borrowStream(other.handle())) {
            for (int i = 0; i < 20; i++) {
                try (DeviceTensor previous = x) {
                    x = scale(previous).on(i % 2 == 0 ? own : borrowed).run().get("y");
                }
            }
            assertThat(x.select(1, (1 << 20) - 1).toFloats()).isEqualTo(Programs.times(1 << 20, Programs.ramp(32)));
        }
    }

    @Test
    void aKernelCanHaveAllOfTheSharedMemory() {
        String source = """
        struct Arguments { long long* out; long long last; };
        extern "C" __global__ void probe(Arguments a) {
          extern __shared__ volatile long long cells[];
          cells[a.last] = a.last;
          *a.out = cells[a.last];
        }
        """;
        var cubin = Nvrtc.compile(source, "sm_" + gpu.info().capability());
        int most = gpu.info().sharedBytes();
        assertThatThrownBy(() -> new LoadedKernel(gpu, cubin, "probe", 32, most + 8))
                .hasMessageContainingAll("probe", "the limit is " + most);
        assertThatThrownBy(() -> new LoadedKernel(gpu, cubin, "absent", 32, 0))
                .hasMessageContainingAll("CUDA_ERROR_NOT_FOUND", "kernel absent");
        DeviceTensor out = device.zeros(I64, 1);
        try (LoadedKernel kernel = new LoadedKernel(gpu, cubin, "probe", 32, most)) {
            assertThatThrownBy(() -> kernel.launch(0, new long[2], 0))
                    .hasMessageContainingAll("CUDA_ERROR_INVALID_VALUE", "kernel probe", "at most " + most);
            kernel.launch(70_000, new long[] {out.address(), most / 8 - 1}, 0);
            assertThat(out.toLongs()).containsExactly(most / 8 - 1);
            assertThat(cubin.resources("probe")).contains(kernel.resources());
        }
    }

    @Test
    void aGpuThatIsNotThereIsRefused() {
        assertThatThrownBy(() -> Device.cuda(99)).hasMessageContaining("there is no GPU 99");
    }
}
