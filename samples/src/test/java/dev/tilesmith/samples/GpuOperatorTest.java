package dev.tilesmith.samples;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.NeedsGpu;
import dev.tilesmith.runtime.Tensors;
import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@NeedsGpu
class GpuOperatorTest extends FullContract {
    @Override
    Device newDevice() {
        return Device.cuda(0);
    }

    @ParameterizedTest
    @MethodSource(SUBJECTS)
    void pastTwoToThe31ElementsTheLastSampleEqualsItselfRunAlone(Subject subject) {
        // Only HGRN's tensors are few enough for a backward pass to fit beside them.
        Problem problem = subject.problem(
                32, 64, 64, "B=17,T=65536,backward=" + subject.op().equals("hgrn"));
        assumeTrue(
                device.gpu().orElseThrow().memoryBytes() > 1.5 * problem.leastBytes(), "the GPU has too little memory");
        device.trim();
        Tensors inputs = keep(problem.repeatingInputs(device));
        assertSameBits(
                lastSample(runByDefault(problem, inputs.asMap())),
                runByDefault(problem, lastSample(inputs)).asMap());
    }

    @ParameterizedTest
    @MethodSource(SUBJECTS)
    void gridsMayPass65535Blocks(Subject subject) {
        assertRight(subject.problem(6, 8, 8, "B=10923,T=2"));
        assertRight(subject.problem(1, 2, 2, "B=1,T=1100000,dtype=f32"));
    }

    /** Shipped winners would give the two sizes different plans, which round differently. */
    private Tensors runByDefault(Problem problem, Map<String, DeviceTensor> inputs) {
        return keep(problem.job(device, inputs)
                .run((_, call) -> call.configuration(Map.of()).run()));
    }

    private static Map<String, DeviceTensor> lastSample(Tensors tensors) {
        Map<String, DeviceTensor> last = new LinkedHashMap<>(tensors.asMap());
        last.replaceAll((name, tensor) -> name.equals("w") ? tensor : tensor.slice(0, 16, 17));
        return last;
    }
}
