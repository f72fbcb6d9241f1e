package dev.tilesmith.runtime;

import static dev.tilesmith.ir.DType.F32;
import static dev.tilesmith.ir.DType.I64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.tilesmith.dsl.Program;
import dev.tilesmith.runtime.memory.Backend;
import dev.tilesmith.runtime.memory.HostBackend;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Watches what the runtime asks of a device, which shows the waits that only a GPU would need. */
final class DeviceTest {
    private final List<String> requests = new ArrayList<>();
    private final Program scale = new Programs.Scale();
    private long streams;

    @AutoClose
    private final Device device =
            new Device(Device.Kind.CPU, "watched", watched(), _ -> HostEngine.interpreting(), Path.of(""));

    private Backend watched() {
        Backend host = new HostBackend();
        return (Backend) Proxy.newProxyInstance(
                Backend.class.getClassLoader(), new Class<?>[] {Backend.class}, (_, method, arguments) -> {
                    switch (method.getName()) {
                        case "order" -> requests.add(arguments[1] + " waits for " + arguments[0]);
                        case "download" -> requests.add("download on " + arguments[2]);
                        default -> {}
                    }
                    return method.getName().equals("createStream") ? ++streams : method.invoke(host, arguments);
                });
    }

    private DeviceTensor scale(DeviceTensor x, Stream stream) {
        return device.call(scale).on(stream).with("x", x).run().get("y");
    }

    @Test
    void readersWaitOnceForTheWriterAndNotForEachOther() {
        Stream first = device.newStream(), second = device.newStream();
        DeviceTensor x = Programs.ramp(device, 1, 2, 4);
        scale(x, first);
        scale(x, second);
        scale(x, first).toFloats();
        assertThat(requests).containsExactly("1 waits for 0", "2 waits for 0", "download on 1");
    }

    @Test
    void reusedMemoryWaitsForItsLastReader() {
        DeviceTensor x = Programs.ramp(device, 1, 2, 4);
        long address = x.address();
        scale(x, device.newStream());
        x.close();
        assertThat(device.allocate(F32, 8).address()).isEqualTo(address);
        assertThat(requests).containsExactly("1 waits for 0", "0 waits for 1");
    }

    @Test
    void aClosedStreamNeedsNoWaitAndHandsOnItsMemory() {
        Stream stream = device.newStream();
        DeviceTensor x = Programs.ramp(device, 1, 2, 4), y = scale(x, stream);
        scale(x, stream).close();
        stream.close();
        long allocations = device.memory().allocations();
        scale(y, device.newStream());
        assertThat(device.memory().allocations()).isEqualTo(allocations);
        assertThat(requests).containsExactly("1 waits for 0");
        assertThatThrownBy(() -> scale(x, stream)).hasMessage("the stream is closed");
    }

    @Test
    void offsetsAreReadBackOnlyIfTheHostHasNotSeenThem() {
        DeviceTensor uploaded = device.allocate(I64, 2).upload(new long[] {0, 2});
        Call call = device.call(scale).with("x", Programs.ramp(device, 1, 2, 4));
        call.with("cu_seqlens", uploaded).run();
        assertThat(requests).isEmpty();
        call.with("cu_seqlens", device.allocate(I64, 2).copyFrom(uploaded)).run();
        call.run();
        assertThat(requests).containsExactly("download on 0");
    }

    @Test
    void withoutADriverAutoIsTheCpuAndCudaIsOneLine() {
        assumeTrue(Device.gpuCount() == 0, "there is a GPU");
        try (Device chosen = Device.auto()) {
            assertThat(chosen.kind()).isEqualTo(Device.Kind.CPU);
        }
        assertThatThrownBy(() -> Device.cuda(0))
                .isInstanceOf(DeviceException.class)
                .hasMessageMatching(".*CUDA driver.*use the cpu back end");
    }
}
