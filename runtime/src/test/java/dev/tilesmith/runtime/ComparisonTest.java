package dev.tilesmith.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.ir.DType;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class ComparisonTest {
    @Test
    void theResultDoesNotDependOnWherePiecesEnd() {
        try (Device device = Device.cpu()) {
            long last = 3L * Comparison.TILE;
            DeviceTensor want = device.zeros(DType.F32, last + 1), got = device.zeros(DType.F32, last + 1);
            want.select(0, last).upload(new float[] {4});
            for (long piece : new long[] {Comparison.TILE, last, 2 * last}) {
                assertThat(Comparison.difference(want, got, device.defaultStream(), piece))
                        .isEqualTo(4.0 / (4 + 1));
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "F32, 1, 1, 0",
        "BF16, 1, 2, 0.5",
        "F16, 1, NaN, Infinity",
        "F32, 1, -Infinity, Infinity",
        "F32, NaN, 5, 0",
        "F32, Infinity, Infinity, 0",
        "I32, 1, 1, 0",
        "I64, 1, 2, Infinity"
    })
    void oneElementAmongOnesDecides(DType dtype, float expected, float actual, double difference) {
        for (Device device : List.of(Device.cpu(), Device.sim())) {
            try (device) {
                DeviceTensor want = onesThen(device, dtype, expected), got = onesThen(device, dtype, actual);
                assertThat(Comparison.difference(want, got, device.defaultStream()))
                        .isEqualTo(difference);
            }
        }
    }

    private static DeviceTensor onesThen(Device device, DType dtype, float last) {
        float[] values = new float[9001];
        Arrays.fill(values, 1);
        values[9000] = last;
        DeviceTensor tensor = device.allocate(dtype, values.length);
        return dtype.isFloat()
                ? tensor.upload(values)
                : tensor.upload(IntStream.range(0, values.length)
                        .map(i -> (int) values[i])
                        .toArray());
    }
}
