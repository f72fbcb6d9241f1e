package dev.tilesmith.samples.reference;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tilesmith.ir.DType;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.Tensors;
import dev.tilesmith.samples.HandChecked;
import dev.tilesmith.samples.cases.Case;
import dev.tilesmith.samples.cases.Draw;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ReferenceTest {
    private static final Map<String, Reference> OPERATORS = Map.of(
            "hgrn", new HgrnReference(),
            "m2rnn", new M2rnnReference(),
            "gla", LinearReference.GLA,
            "iplr", LinearReference.IPLR,
            "dplr", LinearReference.DPLR);

    @ParameterizedTest
    @MethodSource("dev.tilesmith.samples.HandChecked#all")
    void givesTheValuesWorkedOutOnPaper(HandChecked example) {
        example.verify(OPERATORS.get(example.op()).evaluate(example.arguments()));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
          hgrn  | B=2,T=6,D=3,state
          hgrn  | lengths=2+0+5,D=2,state
          gla   | B=2,T=5,H=2,K=3,V=2,gates=g+gk+gv,state
          gla   | lengths=3+0+4,H=1,K=2,V=3,gates=gk,state,options.reverse,options.scale=0.3
          iplr  | B=1,T=5,H=2,K=3,V=2,state
          dplr  | lengths=4+2,H=2,K=2,V=3,state,key-bias=3
          m2rnn | B=2,T=5,H=4,K=3,V=2,heads.q=1,heads.v=2,heads.w=2,heads.f=1,state
          m2rnn | lengths=3+0+2,H=2,K=2,V=3,heads.k=1,state
          """)
    void gradientsMatchFiniteDifferences(String op, String shape) {
        Reference reference = OPERATORS.get(op);
        Arguments arguments = draw(op, shape);
        Map<String, Array> results = reference.evaluate(arguments);
        assertThat(results).containsKeys("dh0", op.equals("hgrn") ? "dx" : "dq");
        arguments.tensors().forEach((name, input) -> {
            if (Set.of("do", "dht", "cu_seqlens").contains(name)) {
                return;
            }
            double[] values = input.values(), gradient = results.get("d" + name).values();
            for (int i = 0; i < values.length; i++) {
                double original = values[i], step = 1e-6;
                values[i] = original + step;
                double above = loss(reference, arguments);
                values[i] = original - step;
                double below = loss(reference, arguments);
                values[i] = original;
                assertThat(gradient[i]).as("d%s[%d]", name, i).isCloseTo((above - below) / (2 * step), within(1e-6));
            }
        });
    }

    @Test
    void reverseRunsFromTheLastStep() {
        Array ones = new Array(new double[] {1, 1, 1}, 1, 3, 1, 1);
        Array v = new Array(new double[] {1, 2, 4}, 1, 3, 1, 1);
        var arguments = new Arguments(Map.of("q", ones, "k", ones, "v", v), Map.of(), Set.of("reverse"));
        assertThat(LinearReference.GLA.evaluate(arguments).get("o").values()).containsExactly(7, 6, 4);
    }

    @Test
    void deltaRuleKeysAreUnitVectorsAndErase() {
        Arguments arguments = draw("dplr", "B=2,T=50,H=2,K=16,V=4,key-bias=3,dtype=f32");
        Array a = arguments.get("a"), b = arguments.get("b");
        for (int row = 2; row < 100; row++) {
            double[] key = a.run(row, 16);
            assertThat(Algebra.right(key, key)[0]).isCloseTo(1, within(1e-6));
            assertThat(Algebra.right(key, b.run(row, 16))[0]).isBetween(-1.0, 0.0);
            assertThat(Algebra.right(key, a.run(row - 2, 16))[0])
                    .as("the same head, a step earlier")
                    .isGreaterThan(0.5);
        }
    }

    @Test
    void teachingReferencesGiveTheValuesWorkedOutOnPaper() {
        Array a = new Array(new double[] {1, 2, 3, 4, 5, 6}, 2, 3);
        Array b = new Array(new double[] {1, 0, 0, 1, 1, 1}, 3, 2);
        assertThat(values(TeachingReference.MATMUL, Map.of("a", a, "b", b))).containsExactly(4, 5, 10, 11);
        Array x = new Array(new double[] {0, Math.log(3)}, 1, 2);
        assertThat(values(TeachingReference.SOFTMAX, Map.of("x", x)))
                .containsExactly(new double[] {0.25, 0.75}, within(1e-15));
        Array q = new Array(new double[] {1, 1}, 1, 2, 1, 1), v = new Array(new double[] {4, 8}, 1, 2, 1, 1);
        assertThat(values(TeachingReference.ATTENTION, Map.of("q", q, "k", new Array(x.values(), q.shape()), "v", v)))
                .containsExactly(new double[] {4, 7}, within(1e-14));
    }

    @Test
    void aDeviationFailsOnNaNOrAWrongShapeOrALargeError() {
        Array want = new Array(new double[] {3, 4}, 2);
        assertThat(Deviation.of("o", new Array(new double[] {3, 4.03}, 2), want, DType.BF16)
                        .passes())
                .isTrue();
        assertThat(Deviation.of("o", new Array(new double[] {3, 4.05}, 2), want, DType.BF16)
                        .passes())
                .isFalse();
        assertThat(Deviation.of("o", new Array(new double[] {3, Double.NaN}, 2), want, DType.BF16)
                        .passes())
                .isFalse();
        assertThat(Deviation.of("o", new Array(want.values(), 1, 2), want, DType.BF16)
                        .passes())
                .isFalse();
    }

    private static double[] values(Reference reference, Map<String, Array> tensors) {
        return reference
                .evaluate(new Arguments(tensors, Map.of(), Set.of()))
                .values()
                .iterator()
                .next()
                .values();
    }

    private static double loss(Reference reference, Arguments arguments) {
        Map<String, Array> results = reference.evaluate(arguments);
        return Arrays.stream(new String[] {"o", "ht"})
                .mapToDouble(name -> Algebra.right(
                        results.get(name).values(), arguments.get("d" + name).values())[0])
                .sum();
    }

    private static Arguments draw(String op, String shape) {
        Case spec = Case.parse(op, shape);
        Draw draw = new Draw(spec, 1);
        OPERATORS.get(op).draw(spec, draw);
        try (Device device = Device.cpu();
                Tensors tensors = new Tensors()) {
            draw.tensors().forEach((name, recipe) -> tensors.add(name, recipe.upload(device)));
            return Arguments.of(tensors.asMap(), spec.scalars(), spec.flags());
        }
    }
}
