package example;

import dev.tilesmith.ir.DType;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.samples.hgrn.Hgrn;
import java.util.Locale;

/** Runs HGRN forward and backward, on the GPU if there is one. */
final class Application {
    void main() {
        float half = (float) Math.log(0.5);
        try (Device device = Device.auto();
                DeviceTensor x = sequence(device, 8, 0, 0, 1);
                DeviceTensor g = sequence(device, half, half, half, half);
                DeviceTensor dOut = sequence(device, 0, 0, 0, 8);
                var out = Hgrn.of(x, g).forwardForTraining();
                var gradients = out.backward(dOut)) {
            IO.println("HGRN on " + device);
            print("o", out.o()); // 8 4 2 2: the state halves at each step, and gains x
            print("dx", gradients.dx()); // 1 2 4 8
        }
    }

    /** One sequence of one channel: [B, T, D] with B = D = 1. */
    private static DeviceTensor sequence(Device device, float... steps) {
        return device.allocate(DType.F32, 1, steps.length, 1).upload(steps);
    }

    private static void print(String name, DeviceTensor tensor) {
        StringBuilder line = new StringBuilder(name + ":");
        for (float value : tensor.toFloats()) {
            line.append(String.format(Locale.ROOT, " %.3f", value));
        }
        IO.println(line);
    }
}
