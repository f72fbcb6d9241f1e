package dev.tilesmith.samples.teaching;

import static dev.tilesmith.ir.DType.F32;
import static dev.tilesmith.ir.DType.I64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Tensors;
import dev.tilesmith.samples.Problem;
import dev.tilesmith.samples.cases.Case;
import dev.tilesmith.samples.reference.Arguments;
import dev.tilesmith.samples.reference.Reference;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TeachingOperatorTest {
    @Test
    void crossEntropyCopesWithMaskedLogitsAndIgnoredLabels() {
        int classes = 5000;
        float[] logits = new float[2 * classes];
        Arrays.fill(logits, 0, classes - 2, Float.NEGATIVE_INFINITY);
        logits[classes - 1] = (float) Math.log(3);
        try (Device device = Device.cpu()) {
            Map<String, DeviceTensor> inputs = Map.of(
                    "logits", device.allocate(F32, 2, classes).upload(logits),
                    "labels", device.allocate(I64, 2).upload(new long[] {classes - 2, -100}),
                    "dloss", device.allocate(F32, 2).upload(new float[] {2, 2}));
            Tensors results = CrossEntropy.OPERATOR.run(device, inputs, Map.of(), Set.of());
            assertThat(results.get("loss").toFloats())
                    .containsExactly(new float[] {(float) Math.log(4), 0}, within(1e-6f));
            assertThat(results.get("prediction").toInts()).containsExactly(classes - 1, 0);
            float[] slopes = new float[2 * classes];
            slopes[classes - 2] = -1.5f;
            slopes[classes - 1] = 1.5f;
            assertThat(results.get("dlogits").toFloats()).containsExactly(slopes, within(1e-6f));
        }
    }

    @ParameterizedTest
    @CsvSource({"rms-norm, 'M=3,N=5', x, y", "rms-norm, 'M=3,N=5', w, y", "cross-entropy, 'M=3,V=5', logits, loss"})
    void aDefinitionsGradientMatchesFiniteDifferences(String op, String shape, String input, String output) {
        Problem problem = Problem.of(Case.parse(op, shape), 1);
        Reference reference = problem.sample().reference();
        try (Device device = Device.cpu()) {
            Arguments arguments = Arguments.of(problem.inputs(device).asMap(), Map.of(), Set.of());
            double[] values = arguments.get(input).values(),
                    weights = arguments.get("d" + output).values();
            double[] gradient = reference.evaluate(arguments).get("d" + input).values();
            double[] before = reference.evaluate(arguments).get(output).values();
            for (int i = 0; i < values.length; i++) {
                values[i] += 1e-7;
                double[] after = reference.evaluate(arguments).get(output).values();
                values[i] -= 1e-7;
                double change = IntStream.range(0, after.length)
                        .mapToDouble(j -> weights[j] * (after[j] - before[j]))
                        .sum();
                assertThat(change / 1e-7).isCloseTo(gradient[i], within(1e-5));
            }
        }
    }
}
