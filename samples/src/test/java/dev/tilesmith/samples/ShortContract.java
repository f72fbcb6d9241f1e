package dev.tilesmith.samples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Binding.Given;
import dev.tilesmith.plan.TensorSpec;
import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Tensors;
import dev.tilesmith.samples.Enclosure.Placement;
import dev.tilesmith.samples.cases.Case;
import dev.tilesmith.samples.reference.Array;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What must hold on every back end, in cases short enough for the simulator. */
abstract class ShortContract extends DeviceCase {
    static final String SUBJECTS = "dev.tilesmith.samples.Subject#all";
    private static final float CANARY = 1234;

    @ParameterizedTest
    @MethodSource("dev.tilesmith.samples.HandChecked#all")
    void givesTheValuesWorkedOutOnPaper(HandChecked example) {
        Tensors inputs = keep(new Tensors());
        example.arguments().tensors().forEach((name, array) -> {
            float[] values = new float[array.values().length];
            for (int i = 0; i < values.length; i++) {
                values[i] = (float) array.values()[i];
            }
            inputs.add(name, device.allocate(DType.F32, array.shape()).upload(values));
        });
        Job job = new Job(
                Catalog.get(example.op()),
                device,
                inputs.asMap(),
                example.arguments().scalars(),
                Set.of());
        Map<String, Array> results = new HashMap<>();
        keep(job.run()).asMap().forEach((name, result) -> results.put(name, Array.of(result)));
        example.verify(results);
    }

    @ParameterizedTest
    @MethodSource(SUBJECTS)
    void anEmptySequenceKeepsItsStateAndShiftsNoOther(Subject subject) {
        for (String lengths : List.of("lengths=0+20+0+20+0", "B=5,T=0")) {
            Problem problem = subject.problem(lengths);
            Map<String, DeviceTensor> inputs = inputs(problem);
            Tensors results = assertRight(problem, inputs);
            for (int empty : new int[] {0, 2, 4}) {
                assertThat(results.get("ht").select(0, empty).toFloats())
                        .isEqualTo(inputs.get("h0").select(0, empty).toFloats());
                assertThat(results.get("dh0").select(0, empty).toFloats())
                        .isEqualTo(inputs.get("dht").select(0, empty).toFloats());
            }
        }
    }

    @ParameterizedTest
    @MethodSource(SUBJECTS)
    void viewsAreReadAndWrittenOnlyWithinTheirBounds(Subject subject) {
        assertRightWhenEnclosed(subject.problem("B=2,T=17"), Placement.ALIGNED);
        assertRightWhenEnclosed(subject.problem(1, 9, 9, "lengths=1+18,dtypes.cu_seqlens=i32"), Placement.MISALIGNED);
    }

    @ParameterizedTest
    @MethodSource(SUBJECTS)
    void decliningTheFinalStateChangesNoOtherResult(Subject subject) {
        Problem problem = subject.problem("lengths=3+0+17");
        Map<String, DeviceTensor> inputs = inputs(problem);
        Tensors all = run(problem, inputs);
        Tensors fewer = keep(new Job(
                        problem.sample(),
                        device,
                        inputs,
                        Map.of(),
                        problem.spec().flags(),
                        Set.of("ht"))
                .run());

        assertThat(fewer.asMap()).doesNotContainKey("ht").hasSize(all.asMap().size() - 1);
        fewer.asMap()
                .forEach((name, result) -> assertThat(result.toFloats())
                        .as(name)
                        .isEqualTo(all.get(name).toFloats()));
    }

    @ParameterizedTest
    @MethodSource(SUBJECTS)
    void slicesOfAWiderTensorAreReadInPlace(Subject subject) {
        assertRight(subject.problem("B=2,T=17,sliced"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
          vector-add | N=5000
          vector-add | N=7,dtype=f32
          softmax    | M=5,N=1000
          softmax    | M=33,N=3,dtype=f32
          rms-norm   | M=70,N=100
          rms-norm   | M=3,N=5000,dtypes.w=f32,options.eps=0.5
          rms-norm   | M=9,N=7,dtype=f32
          cross-entropy | M=3,V=9000
          cross-entropy | M=5,V=7,dtype=f32,dtypes.labels=i32
          matmul     | M=70,N=136,K=72
          matmul     | M=2100,N=9,K=8
          matmul     | M=5,N=7,K=33,dtype=f32
          attention  | B=1,T=70,H=2,D=32,dtype=f16
          attention  | B=1,T=150,H=1,D=64
          attention  | B=2,T=9,H=1,D=5,dtype=f32,options.scale=0.7
          """)
    void teachingKernelsMatchTheirReferences(String op, String shape) {
        assertRightWhenEnclosed(Problem.of(Case.parse(op, shape), 1), Placement.ALIGNED);
    }

    /** With NaN around each input and canaries around each output. */
    final void assertRightWhenEnclosed(Problem problem, Placement placement) {
        Tensors wholes = keep(new Tensors());
        Map<String, DeviceTensor> inputs = inputs(problem);
        inputs.replaceAll((name, input) -> {
            if (input.dtype().isInteger()) {
                return input;
            }
            Enclosure enclosure = Enclosure.of(device, input.dtype(), input.shape(), placement, Float.NaN);
            wholes.add(name, enclosure.whole());
            return enclosure.view().upload(input.toFloats());
        });
        Map<String, Enclosure> outputs = new LinkedHashMap<>();
        var passes = problem.passes().iterator();
        Job job = problem.job(device, inputs);
        Tensors results = job.run((program, call) -> {
            passes.next().tensors().forEach((name, given) -> {
                if (program.signature().tensor(name).orElseThrow().role() == TensorSpec.Role.OUT
                        && given.type().isFloat()) {
                    outputs.put(name, enclose(given, placement));
                    wholes.add(name, outputs.get(name).whole());
                    call.with(name, outputs.get(name).view());
                }
            });
            return call.run();
        });
        assertPass(problem.spec().name() + " " + placement, job.compare(results, job.expected()));
        outputs.forEach((name, output) -> output.assertUntouched(name));
    }

    private Enclosure enclose(Given given, Placement placement) {
        long[] shape = given.shape().stream().mapToLong(Long::longValue).toArray();
        return Enclosure.of(device, given.type(), shape, placement, given.type().round(CANARY));
    }
}
