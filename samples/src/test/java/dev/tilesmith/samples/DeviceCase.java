package dev.tilesmith.samples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Tensors;
import dev.tilesmith.runtime.TuningPolicy;
import dev.tilesmith.samples.reference.Deviation;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;

/** Gives a test class one device, so that its tests share compiled kernels. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class DeviceCase {
    Device device;
    private final List<Tensors> open = new ArrayList<>();

    abstract Device newDevice();

    @BeforeAll
    void openDevice() {
        device = newDevice();
        device.setTuningPolicy(TuningPolicy.NEVER);
    }

    @AfterEach
    void closeTensors() {
        open.forEach(Tensors::close);
        open.clear();
    }

    @AfterAll
    void closeDevice() {
        device.close();
    }

    /** Closes the tensors when the test ends. */
    Tensors keep(Tensors tensors) {
        open.add(tensors);
        return tensors;
    }

    /** Random inputs, in a map that the test may change. */
    Map<String, DeviceTensor> inputs(Problem problem) {
        return new LinkedHashMap<>(keep(problem.inputs(device)).asMap());
    }

    Tensors run(Problem problem, Map<String, DeviceTensor> inputs) {
        return keep(problem.job(device, inputs).run());
    }

    Tensors assertRight(Problem problem) {
        return assertRight(problem, inputs(problem));
    }

    Tensors assertRight(Problem problem, Map<String, DeviceTensor> inputs) {
        Job job = problem.job(device, inputs);
        Tensors results = run(problem, inputs);
        List<Deviation> deviations = job.compare(results, job.expected());
        assertThat(deviations).hasSize(results.asMap().size());
        assertPass(problem.spec().name(), deviations);
        return results;
    }

    static void assertPass(Object what, List<Deviation> deviations) {
        assertThat(deviations).as("%s", what).isNotEmpty().allMatch(Deviation::passes);
    }
}
