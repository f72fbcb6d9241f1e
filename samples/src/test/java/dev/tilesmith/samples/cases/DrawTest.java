package dev.tilesmith.samples.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.Tensors;
import dev.tilesmith.samples.Problem;
import dev.tilesmith.samples.reference.Array;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DrawTest {
    @AutoClose
    private final Device device = Device.cpu();

    @Test
    void valuesAreStandardNormalAndFollowFromTheSeedAndName() {
        double[] x = Array.of(normal("x", 1, 400).upload(device)).values();
        assertThat(Arrays.stream(x).average().orElseThrow()).isCloseTo(0, within(0.02));
        assertThat(Arrays.stream(x).map(v -> v * v).average().orElseThrow()).isCloseTo(1, within(0.03));
        assertThat(Array.of(normal("x", 1, 400).upload(device)).values()).isEqualTo(x);
        assertThat(Array.of(normal("x", 2, 400).upload(device)).values()).isNotEqualTo(x);
        assertThat(Array.of(normal("y", 1, 400).upload(device)).values()).isNotEqualTo(x);
    }

    @Test
    void aLargeTensorRepeatsAnOddNumberOfWholeTokens() {
        float[] values = normal("x", 1, 50_000).uploadRepeating(device).toFloats();
        int period = 15_625 * 128;
        assertThat(Arrays.mismatch(values, period, values.length, values, 0, values.length - period))
                .isEqualTo(-1);
        assertThat(Arrays.copyOf(values, 1280))
                .isEqualTo(normal("x", 1, 10).upload(device).toFloats());
    }

    @ParameterizedTest
    @CsvSource({"T=5,false", "T=700001,true"})
    void aSlicedCaseHasTheSameValuesInTheMiddleOfWiderRows(String time, boolean headFirst) {
        String shape = "B=1,H=3,K=1,V=2,gates=g,state," + time + ",options.head-first=" + headFirst;
        Tensors dense = Problem.of(Case.parse("gla", shape), 0).inputs(device);
        Problem sliced = Problem.of(Case.parse("gla", shape + ",sliced"), 0);

        sliced.inputs(device).asMap().forEach((name, tensor) -> {
            int widening = List.of("q", "k", "v", "g").contains(name) ? 3 : 1;
            assertThat(tensor.strides()[0])
                    .as(name)
                    .isEqualTo(widening * dense.get(name).strides()[0]);
            assertThat(Arrays.mismatch(tensor.toFloats(), dense.get(name).toFloats()))
                    .as(name)
                    .isEqualTo(-1);
        });
        assertThat(Array.of(sliced.repeatingInputs(device).get("g")).values()).doesNotContain(Double.NaN);
    }

    /** The means follow from E[log sigmoid(z)] = -0.8061 and E[sigmoid(z)] = 0.5. */
    @ParameterizedTest
    @CsvSource({
        "USUAL,-0.8061,0",
        "WEAK,-0.00403,0",
        "RWKV,-0.3033,0",
        "STRONG,-9.673,0",
        "SPIKY,-3.015,0",
        "RESET,-0.01612,0.03"
    })
    void gatesHaveTheirStrength(Decay decay, double finiteMean, double infiniteShare) {
        SplittableRandom random = new SplittableRandom(1);
        var finite = DoubleStream.generate(() -> decay.draw(random))
                .limit(100_000)
                .filter(Double::isFinite)
                .summaryStatistics();
        assertThat(finite.getAverage() / finiteMean).isCloseTo(1, within(0.04));
        assertThat(1 - finite.getCount() / 1e5).isCloseTo(infiniteShare, within(0.003));
        assertThat(finite.getMax()).isNegative();
    }

    private static RandomTensor normal(String name, long seed, int time) {
        Draw draw = new Draw(Case.parse("hgrn", "B=1,T=" + time), seed);
        draw.tokens(name, 2, 64);
        return draw.tensors().get(name);
    }
}
