package dev.tilesmith.samples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.codegen.Compiler;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.ThreadKernel;
import dev.tilesmith.plan.Plan;
import dev.tilesmith.runtime.cuda.Cubin;
import dev.tilesmith.runtime.cuda.Nvrtc;
import dev.tilesmith.samples.cases.Case;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class CompilationTest {
    private static final String SAMPLES = "dev.tilesmith.samples.Catalog#all";

    @ParameterizedTest
    @MethodSource(SAMPLES)
    void compilesToMachineCodeForAmpereAndHopper(Sample sample) {
        Stream.of(Target.SM_80, Target.SM_90).parallel().forEach(target -> {
            for (ThreadKernel kernel : kernels(sample, target)) {
                assertThat(kernel.sharedBytes()).isLessThanOrEqualTo(target.sharedBytes());
                Cubin cubin = Nvrtc.compile(Compiler.cuda(kernel), target.architecture());
                assertThat(cubin.image()).startsWith(0x7f, 'E', 'L', 'F');
                assertThat(cubin.resources(kernel.name()).orElseThrow().registers())
                        .isPositive();
                assertThat(cubin.log()).doesNotContain("serialized");
            }
        });
    }

    @ParameterizedTest
    @MethodSource(SAMPLES)
    void eachPassHasAConfigurationForTheSmallestSharedMemory(Sample sample) {
        assertFitsIn99Kib(passes(sample));
    }

    @ParameterizedTest
    @MethodSource("usualHeads")
    void usualHeadSizesHaveAConfigurationForTheSmallestSharedMemory(String op, String shape) {

        assertFitsIn99Kib(Problem.of(Case.parse(op, shape), 0).passes());
    }

    static Stream<Arguments> usualHeads() {
        String heads = "H=2,K=#,V=#";
        return Stream.of(
                        "hgrn D=#",
                        "m2rnn " + heads,
                        "iplr " + heads,
                        "dplr " + heads,
                        "gla gates=g," + heads,
                        "gla gates=gk," + heads,
                        "gla gates=g+gk+gv," + heads)
                .flatMap(line -> Stream.of("64", "128").map(size -> line.replace("#", size)))
                .flatMap(line -> Stream.of("bf16", "f16", "f32").map(type -> line + ",dtype=" + type))
                .map(line -> Arguments.of((Object[]) (line + ",B=1,T=256").split(" ")));
    }

    @ParameterizedTest
    @ValueSource(strings = {"sm_100", "sm_120"})
    void compilesForArchitecturesNewerThanHopper(String architecture) {
        Target target = Target.parse(architecture);
        for (ThreadKernel kernel : kernels(Catalog.get("dplr"), target)) {
            assertThat(Nvrtc.compile(Compiler.cuda(kernel), target.architecture())
                            .resources(kernel.name()))
                    .isPresent();
        }
    }

    private static void assertFitsIn99Kib(List<Pass> passes) {
        Target small = Target.parse("sm_86");
        for (Pass pass : passes) {
            assertThat(pass.program().traceAll(pass.binding().specialization()).stream()
                            .anyMatch(plan -> plan.launches().stream()
                                    .allMatch(
                                            launch -> pass.lower(launch, small).sharedBytes() <= small.sharedBytes())))
                    .as(pass.name())
                    .isTrue();
        }
    }

    @ParameterizedTest
    @CsvSource({"matmul, sm_90a, true", "attention, sm_90a, true", "matmul, sm_80, false", "matmul, sm_100, false"})
    void onlyHopperMultipliesByWarpGroups(String name, String architecture, boolean expected) {
        String source = Compiler.cuda(
                kernels(Catalog.get(name), Target.parse(architecture)).getFirst());
        assertThat(source.contains("wgmma.mma_async")).isEqualTo(expected);
        assertThat(source.contains("mma.sync")).isEqualTo(!expected);
    }

    /** A role that asks for more registers than its block was launched with would wait for ever. */
    @Test
    void rolesShareOutNoMoreRegistersThanTheirBlockHas() {
        Pass pass = Problem.of(Case.parse("gla", "B=1,T=64,H=1,K=16,V=64,gates=gk"), 0)
                .passes()
                .getFirst();
        Plan plan = pass.program().trace(pass.binding().specialization(), Map.of("PRODUCERS", 1));
        ThreadKernel kernel = pass.lower(plan.launches().getFirst(), Target.SM_90);
        Cubin cubin = Nvrtc.compile(Compiler.cuda(kernel), Target.SM_90.architecture());

        List<Integer> counts = Instruction.flatten(kernel.body()).stream()
                .flatMap(i -> i instanceof Instruction.SetRegisters set ? Stream.of(set.count()) : Stream.empty())
                .toList();
        assertThat(counts).hasSize(3);
        assertThat(counts.stream().mapToInt(count -> count).sum())
                .isEqualTo(3 * cubin.resources(kernel.name()).orElseThrow().registers());
        assertThat(cubin.log()).doesNotContain("setmaxnreg");
    }

    @Test
    void sourcesAreTheSameBytesInAnyLocaleAndOrder() {
        Locale usual = Locale.getDefault();
        List<List<String>> first =
                Catalog.all().stream().map(CompilationTest::sources).toList();
        // Turkish has its own upper and lower case, and this variant also has other digits.
        Locale.setDefault(Locale.forLanguageTag("tr-TR-u-nu-arab"));
        try {
            assertThat(Catalog.all().reversed().stream()
                            .map(CompilationTest::sources)
                            .toList()
                            .reversed())
                    .isEqualTo(first);
        } finally {
            Locale.setDefault(usual);
        }
    }

    private static List<String> sources(Sample sample) {
        return kernels(sample, Target.SM_90).stream().map(Compiler::cuda).toList();
    }

    private static List<ThreadKernel> kernels(Sample sample, Target target) {
        return passes(sample).stream()
                .flatMap(pass -> pass.program().trace(pass.binding().specialization(), Map.of()).launches().stream()
                        .map(launch -> pass.lower(launch, target)))
                .toList();
    }

    private static List<Pass> passes(Sample sample) {
        return Problem.of(Case.parse(sample.name(), sample.example()), 0).passes();
    }
}
