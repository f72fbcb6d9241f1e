package dev.tilesmith.runtime.random;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.tilesmith.codegen.Compiler;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.codegen.thread.ThreadKernel;
import dev.tilesmith.plan.Launch;
import dev.tilesmith.runtime.Call;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.NeedsGpu;
import dev.tilesmith.runtime.UnfitException;
import dev.tilesmith.runtime.cpu.Interpreter;
import dev.tilesmith.runtime.cuda.Nvrtc;
import dev.tilesmith.runtime.host.HostCall;
import dev.tilesmith.runtime.sim.Report;
import dev.tilesmith.runtime.sim.Simulator;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/**
 * Random programs must give the same on every back end. {@code -Dtilesmith.random.count} sets how many run, and
 * {@code -Dtilesmith.random.seed} the seed of the first.
 */
class RandomProgramTest {
    private static final long FIRST_SEED = Long.getLong("tilesmith.random.seed", 0);
    private static final int COUNT = Integer.getInteger("tilesmith.random.count", 100);

    /** More than any GPU has, and all that a descriptor of wgmma reaches. */
    private static final int DESCRIBABLE_BYTES = 1 << 18;

    @Test
    void simAgreesWithCpu() {
        LongAdder byGroups = new LongAdder(), byRoles = new LongAdder();
        forEachProgram(COUNT, program -> {
            Launch launch = program.launch();
            Map<String, Data> expected = onCpu(program, launch);
            for (Target target : targets(program)) {
                Map<String, Data> data = program.data();
                HostCall call = call(program, data);
                ThreadKernel kernel = lower(launch, data, target);
                if (target.hasGroupMma() && kernel.sharedBytes() > DESCRIBABLE_BYTES) {
                    continue;
                }
                Report report = Simulator.run(kernel, launch.blocks().evaluate(call.dimensions()), call);
                compare(program, expected, data, target.architecture());
                byGroups.add(report.instructions().containsKey("group_mma") ? 1 : 0);
                byRoles.add(report.instructions().containsKey("handover") ? 1 : 0);
            }
        });
        assertThat(byGroups.sum()).as("programs that ran wgmma").isGreaterThanOrEqualTo(COUNT / 20);
        assertThat(byRoles.sum()).as("programs that ran with producers").isGreaterThanOrEqualTo(COUNT / 20);
    }

    @Test
    void nvrtcCompilesThem() {
        forEachProgram(Math.ceilDiv(COUNT, 10), program -> {
            for (Target target : targets(program)) {
                String source = Compiler.cuda(lower(program.launch(), program.data(), target));
                assertThatNoException().isThrownBy(() -> Nvrtc.compile(source, target.architecture()));
            }
        });
    }

    @Test
    @NeedsGpu
    void cudaAgreesWithCpu() {
        try (Device gpu = Device.cuda(0)) {
            assertAgreesWithCpu(gpu, COUNT);
        }
    }

    /** Takes the GPU test's path, through a device's calls, where there is no GPU. */
    @Test
    void aSimulatedDeviceAgreesWithCpu() {
        try (Device sim = Device.sim()) {
            assertAgreesWithCpu(sim, Math.ceilDiv(COUNT, 10));
        }
    }

    private static void assertAgreesWithCpu(Device device, int count) {
        LongAdder tooLarge = new LongAdder();
        forEachProgram(count, program -> {
            try {
                compare(program, onCpu(program, program.launch()), on(device, program), "" + device);
            } catch (UnfitException unfit) {
                tooLarge.increment();
            }
        });
        assertThat(tooLarge.sum()).as("programs that do not fit").isLessThanOrEqualTo(1 + count / 20);
    }

    private static Map<String, Data> on(Device device, RandomProgram program) {
        Map<String, Data> data = program.data();
        Map<String, DeviceTensor> memory =
                each(data, d -> device.allocate(d.type(), d.memory().columns()).upload(d.bytes()));
        try {
            Call call = device.call(program).configuration(Map.of());
            RandomProgram.SCALARS.forEach(call::scalar);
            data.forEach((name, d) -> {
                long address = memory.get(name).address() + d.offsetBytes();
                call.with(name, device.borrow(address, d.type(), d.shape(), d.strides()));
            });
            call.run().close();
            data.forEach((name, d) -> memory.get(name).download(d.bytes()));
            return data;
        } finally {
            memory.values().forEach(DeviceTensor::close);
        }
    }

    /** A target without room makes the compiler overlap shared regions wherever it can. */
    private static List<Target> targets(RandomProgram program) {
        return program.seed % 2 == 0
                ? List.of(Target.SM_80, new Target(90, 0))
                : List.of(new Target(80, 0), Target.SM_90);
    }

    private static void forEachProgram(int count, Consumer<RandomProgram> check) {
        List<AssertionError> failures = LongStream.range(FIRST_SEED, FIRST_SEED + count)
                .parallel()
                .boxed()
                .<AssertionError>mapMulti((seed, failed) -> {
                    try {
                        check.accept(new RandomProgram(seed));
                    } catch (RuntimeException | AssertionError failure) {
                        failed.accept(new AssertionError("seed " + seed + ": " + failure, failure));
                    }
                })
                .toList();
        if (!failures.isEmpty()) {
            throw new AssertionError(
                    failures.stream().map(Throwable::getMessage).collect(Collectors.joining("\n")),
                    failures.getFirst().getCause());
        }
    }

    private static Map<String, Data> onCpu(RandomProgram program, Launch launch) {
        Map<String, Data> data = program.data();
        Interpreter.run(launch, call(program, data));
        return data;
    }

    private static ThreadKernel lower(Launch launch, Map<String, Data> data, Target target) {
        return Compiler.lower(launch, each(data, Data::addressing), target);
    }

    private static HostCall call(RandomProgram program, Map<String, Data> data) {
        return new HostCall(each(data, Data::tensor), program.binding().dimensions(), RandomProgram.SCALARS);
    }

    private static void compare(
            RandomProgram program, Map<String, Data> expected, Map<String, Data> actual, String where) {
        for (String name : expected.keySet()) {
            boolean special = program.outputs.stream()
                    .anyMatch(
                            output -> output.special() && output.tensor().name().equals(name));
            Number[] wanted = expected.get(name).values(special);
            Number[] found = actual.get(name).values(special);
            int first = Math.max(0, Arrays.mismatch(wanted, found));
            assertThat(found[first]).as("%s on %s, at %s", name, where, first).isEqualTo(wanted[first]);
        }
    }

    private static <T> Map<String, T> each(Map<String, Data> data, Function<Data, T> view) {
        return data.keySet().stream().collect(Collectors.toMap(name -> name, name -> view.apply(data.get(name))));
    }
}
