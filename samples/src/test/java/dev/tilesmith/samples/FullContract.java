package dev.tilesmith.samples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Plan;
import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Tensors;
import dev.tilesmith.samples.Enclosure.Placement;
import dev.tilesmith.samples.reference.Array;
import dev.tilesmith.samples.reference.Deviation;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The faults that users of similar operators have met, each shown to be absent. */
abstract class FullContract extends ShortContract {
    private static final String LINEAR = "dev.tilesmith.samples.Subject#linear";
    private static final Set<String> STATES = Set.of("h0", "ht", "dh0", "dht");
    private static final Set<String> WEIGHTS = Set.of("w", "dw", "cu_seqlens");

    @ParameterizedTest
    @MethodSource(SUBJECTS)
    void twoPartsChainedThroughTheStateEqualTheWhole(Subject subject) {
        Problem problem = subject.problem("B=2,T=100,dtype=f32,decay=weak");
        Map<String, DeviceTensor> inputs = inputs(problem);
        Tensors whole = assertRight(problem, inputs);
        boolean reverse = problem.spec().flags().contains("reverse");
        long[] first = reverse ? new long[] {63, 100} : new long[] {0, 37};
        long[] second = reverse ? new long[] {0, 63} : new long[] {37, 100};

        Map<String, DeviceTensor> early = during(inputs, first), late = during(inputs, second);
        late.put("h0", run(problem, early).get("ht"));
        Tensors lateResults = run(problem, late);
        early.put("dht", lateResults.get("dh0"));
        Tensors earlyResults = run(problem, early);

        assertAlike(during(whole.asMap(), first), earlyResults, Set.of("ht", "dw"));
        assertAlike(during(whole.asMap(), second), lateResults, Set.of("dh0", "dw"));
    }

    @ParameterizedTest
    @MethodSource(SUBJECTS)
    void badOffsetsAreRefused(Subject subject) {
        for (long[] offsets : new long[][] {{0, 5}, {1, 8}, {0, 6, 4, 8}, {0, 9}}) {
            Problem problem = subject.problem("lengths=8" + "+0".repeat(offsets.length - 2));
            Map<String, DeviceTensor> inputs = inputs(problem);
            inputs.get("cu_seqlens").upload(offsets);
            assertThatThrownBy(() -> run(problem, inputs), Arrays.toString(offsets))
                    .isInstanceOf(InputException.class)
                    .hasMessageContaining("cu_seqlens");
        }
    }

    @ParameterizedTest
    @MethodSource(SUBJECTS)
    void aTransposedStateIsRefusedWithTheExpectedShape(Subject subject) {
        Problem problem = subject.problem("B=3,T=4");
        Map<String, DeviceTensor> inputs = inputs(problem);
        DeviceTensor h0 = inputs.get("h0");
        inputs.put("h0", h0.transpose(-1, -2));
        assertThatThrownBy(() -> run(problem, inputs))
                .isInstanceOf(InputException.class)
                .hasMessageContainingAll("'h0'", Arrays.toString(h0.shape()));
    }

    @ParameterizedTest
    @MethodSource("dev.tilesmith.samples.Subject#gated")
    void gatesOfAnyStrengthMatchTheReference(Subject subject) {
        float[][] patterns = {{-5}, {-20}, {-100}, {Float.NEGATIVE_INFINITY}, {0, -60}, {0.1f}};
        for (String type : List.of("bf16", "f32")) {
            Problem problem = subject.problem("B=1,T=70,dtype=" + type);
            Map<String, DeviceTensor> inputs = inputs(problem);
            for (float[] pattern : patterns) {
                for (String gate : subject.gates()) {
                    IntStream.range(0, 70)
                            .forEach(t -> Enclosure.fill(inputs.get(gate).select(1, t), pattern[t % pattern.length]));
                }
                Job job = problem.job(device, inputs);
                assertPass(type + Arrays.toString(pattern), job.compare(run(problem, inputs), job.expected()));
            }
        }
        for (String decay : List.of("strong", "spiky", "reset")) {
            assertRight(subject.problem("B=1,T=130,decay=" + decay));
        }
    }

    @ParameterizedTest
    @MethodSource(SUBJECTS)
    void anOverflowOrNaNInOneSequenceLeavesTheOthersIntact(Subject subject) {
        Problem problem = subject.problem("lengths=21+30+19");
        Map<String, DeviceTensor> inputs = inputs(problem);
        Tensors clean = run(problem, inputs);
        for (float spoiler : new float[] {Float.NaN, 3e38f}) {
            during(inputs, new long[] {21, 51}).forEach((name, part) -> {
                if (isOverTime(name)) {
                    Enclosure.fill(part, spoiler);
                }
            });
            Tensors spoiled = run(problem, inputs);
            assertThat(Array.of(spoiled.get("o")).values())
                    .matches(o -> !Arrays.stream(o).allMatch(Double::isFinite));
            assertSameBits(sequence(clean.asMap(), 0, 0, 21), sequence(spoiled.asMap(), 0, 0, 21));
            assertSameBits(sequence(clean.asMap(), 2, 51, 70), sequence(spoiled.asMap(), 2, 51, 70));
        }
    }

    @ParameterizedTest
    @MethodSource(SUBJECTS)
    void oddSizesStayWithinTheirBounds(Subject subject) {
        for (int time : new int[] {1, 15, 16, 17, 63, 65, 129}) {
            // A scalar gate has one gradient a step and head. The norm of just two can cancel by chance.
            assertRightWhenEnclosed(subject.problem("B=4,T=" + time), Placement.ALIGNED);
        }
        assertRightWhenEnclosed(subject.problem(1, 60, 100, "B=1,T=33,dtype=f16"), Placement.ALIGNED);
        assertRightWhenEnclosed(subject.problem(1, 1, 1, "B=2,T=33,dtype=f32"), Placement.MISALIGNED);
        assertRightWhenEnclosed(subject.problem("B=2,T=33"), Placement.SPREAD);
    }

    @ParameterizedTest
    @MethodSource(SUBJECTS)
    void keysWiderThanOneTileMatchTheReference(Subject subject) {
        assertRight(subject.problem(1, 136, 16, "B=1,T=20"));
    }

    @ParameterizedTest
    @MethodSource(SUBJECTS)
    void unrelatedInputsMatchTheReference(Subject subject) {
        Problem problem = subject.problem("B=1,T=40,dtype=f32");
        Map<String, DeviceTensor> inputs = inputs(problem);
        // Usual inputs have b nearly parallel to a, which would hide a swap of the two.
        inputs.computeIfPresent(
                "b",
                (_, _) -> keep(Problem.of(problem.spec(), 2).inputs(device)).get("b"));
        assertRight(problem, inputs);
    }

    @ParameterizedTest
    @MethodSource(SUBJECTS)
    void resultsRepeatBitForBit(Subject subject) {
        Problem problem = subject.problem("B=3,T=150");
        Map<String, DeviceTensor> inputs = inputs(problem);
        assertSameBits(run(problem, inputs).asMap(), run(problem, inputs).asMap());
    }

    @ParameterizedTest
    @MethodSource(LINEAR)
    void aSplitSweepDropsNoHistory(Subject subject) {
        for (String batch : List.of("lengths=15+0+1100+512+513", "B=2,T=1024")) {
            Problem problem = subject.problem(1, 16, 24, batch + ",decay=weak");
            Job job = problem.job(device, inputs(problem));
            Tensors results = keep(
                    job.run((_, call) -> call.configuration(Map.of("PLAN", 1)).run()));
            assertPass(batch, job.compare(results, job.expected()));
        }
    }

    @ParameterizedTest
    @MethodSource(LINEAR)
    void everyPlanCanUpdateTheStateInPlace(Subject subject) {
        Problem problem = subject.problem(1, 16, 24, "lengths=600+0+3,decay=weak,backward=false");
        for (int plan = 0; plan < 3; plan++) {
            Map<String, Integer> configuration = Map.of("PLAN", plan);
            Map<String, DeviceTensor> inputs = inputs(problem);
            Job job = problem.job(device, inputs);
            Map<String, Array> expected = job.expected();
            Tensors results = job.run((_, call) -> call.configuration(configuration)
                    .with("ht", inputs.get("h0"))
                    .run());
            assertPass(configuration, job.compare(keep(results), expected));
        }
    }

    @ParameterizedTest
    @CsvSource({"iplr,1,0", "iplr,2,0", "dplr,1,0", "dplr,3,0", "iplr,64,5", "dplr,64,5"})
    void fewOrSimilarKeysStayAccurate(String op, int keys, int bias) {
        assertRight(new Subject(op, "decay=weak,key-bias=" + bias, List.of()).problem(1, keys, 4, "B=1,T=1000"));
    }

    /** Every choice of every tunable is met at least once, so every plan is. */
    @ParameterizedTest
    @MethodSource(SUBJECTS)
    void eachChoiceOfTheTunerIsRight(Subject subject) {
        for (String passes : List.of("backward=false", "backward")) {
            Problem problem = subject.problem("lengths=300+0+41,decay=weak," + passes);
            Job job = problem.job(device, inputs(problem));
            Map<String, Array> expected = job.expected();
            for (Pass pass : problem.passes()) {
                Set<Map.Entry<String, Integer>> met = new HashSet<>();
                for (Plan plan : pass.program().traceAll(pass.binding().specialization())) {
                    if (met.addAll(plan.configuration().entrySet())) {
                        Tensors results = job.run((program, call) -> (program.equals(pass.program())
                                        ? call.configuration(plan.configuration())
                                        : call)
                                .run());
                        assertPass(pass.name() + plan.configuration(), job.compare(keep(results), expected));
                    }
                }
            }
        }
    }

    static boolean isOverTime(String name) {
        return !STATES.contains(name) && !WEIGHTS.contains(name);
    }

    static void assertSameBits(Map<String, DeviceTensor> want, Map<String, DeviceTensor> got) {
        assertThat(got.keySet()).isNotEmpty().isEqualTo(want.keySet());
        got.forEach((name, tensor) ->
                assertThat(tensor.toFloats()).as(name).isEqualTo(want.get(name).toFloats()));
    }

    /** The tensors with the time axis cut to a range. */
    private static Map<String, DeviceTensor> during(Map<String, DeviceTensor> tensors, long[] range) {
        Map<String, DeviceTensor> part = new LinkedHashMap<>(tensors);
        part.replaceAll((name, tensor) -> isOverTime(name) ? tensor.slice(1, range[0], range[1]) : tensor);
        return part;
    }

    /** The results that belong to one packed sequence alone. */
    private static Map<String, DeviceTensor> sequence(
            Map<String, DeviceTensor> results, int index, long start, long end) {
        Map<String, DeviceTensor> own = during(results, new long[] {start, end});
        own.keySet().removeAll(WEIGHTS);
        own.replaceAll((name, tensor) -> STATES.contains(name) ? tensor.select(0, index) : tensor);
        return own;
    }

    private static void assertAlike(Map<String, DeviceTensor> want, Tensors got, Set<String> except) {
        assertPass(
                "a part",
                want.keySet().stream()
                        .filter(name -> !except.contains(name))
                        .map(name -> Deviation.of(name, Array.of(got.get(name)), Array.of(want.get(name)), DType.F32))
                        .toList());
    }
}
