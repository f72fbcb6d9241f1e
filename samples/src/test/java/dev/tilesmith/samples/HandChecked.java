package dev.tilesmith.samples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tilesmith.samples.reference.Arguments;
import dev.tilesmith.samples.reference.Array;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A call small enough to work out on paper. References and kernels must both reproduce it. */
public record HandChecked(String op, String title, Arguments arguments, Map<String, double[]> expected) {

    public static List<HandChecked> all() {
        double half = Math.log(0.5);
        return List.of(
                of("hgrn", "both states", Map.of())
                        .with("x", shape(1, 3, 1), 1)
                        .with("g", shape(1, 3, 1), half)
                        .with("h0", shape(1, 1), 4)
                        .with("do", shape(1, 3, 1), 0)
                        .with("dht", shape(1, 1), 1)
                        .gives("o", 3, 2.5, 2.25)
                        .gives("dx", 0.25, 0.5, 1)
                        .gives("dg", 0.5, 0.75, 1.25)
                        .gives("dh0", 0.125),
                of("hgrn", "positive gates", Map.of())
                        .with("x", shape(1, 3, 1), 1)
                        .with("g", shape(1, 3, 1), Math.log(2))
                        .gives("o", 1, 3, 7),
                lowRankStep("dplr")
                        .with("gk", shape(1, 1, 1, 2), half, Math.log(0.25))
                        .gives("ht", 1.5, 1, 0.5, 2, 3.25, 4.5)
                        .gives("o", 3.5, 4.25, 5),
                lowRankStep("iplr").gives("ht", 2, 2, 2, 5, 7, 9).gives("o", 7, 9, 11),
                onesThrough("gla", "a gate gradient that cancellation would lose", Map.of("scale", 1f))
                        .with("v", shape(1, 2, 1, 1), 1)
                        .with("gk", shape(1, 2, 1, 1), -20)
                        .with("do", shape(1, 2, 1, 1), 1)
                        .gives("dgk", 0, 2.0612e-9),
                onesThrough("m2rnn", "the whole state gradient is clipped", Map.of("gradient-clipping", 1f))
                        .with("v", shape(1, 2, 1, 1), 0)
                        .with("w", shape(1, 1, 1), 1)
                        .with("f", shape(1, 2, 1), 0.5)
                        .with("h0", shape(1, 1, 1, 1), 0)
                        .with("do", shape(1, 2, 1, 1), 10)
                        .gives("dv", 0.5, 0.5)
                        .gives("dh0", 1));
    }

    /** Asserts each expected value to four digits, however small it is. */
    public void verify(Map<String, Array> results) {
        expected.forEach((name, values) -> {
            double[] got = results.get(name).values();
            assertThat(got).as(name).hasSameSizeAs(values);
            for (int i = 0; i < got.length; i++) {
                assertThat(got[i])
                        .as("%s[%d]", name, i)
                        .isCloseTo(values[i], within(1e-4 * Math.abs(values[i]) + 1e-15));
            }
        });
    }

    @Override
    public String toString() {
        return op + ": " + title;
    }

    private static HandChecked lowRankStep(String op) {
        return of(op, "a and b are unrelated", Map.of("scale", 1f))
                .with("h0", shape(1, 1, 2, 3), 1, 2, 3, 4, 5, 6)
                .with("q", shape(1, 1, 1, 2), 1, 1)
                .with("k", shape(1, 1, 1, 2), 1, 0)
                .with("v", shape(1, 1, 1, 3), 1, 0, -1)
                .with("a", shape(1, 1, 1, 2), 1, 0)
                .with("b", shape(1, 1, 1, 2), 0, 1);
    }

    private static HandChecked onesThrough(String op, String title, Map<String, Float> scalars) {
        return of(op, title, scalars).with("q", shape(1, 2, 1, 1), 1).with("k", shape(1, 2, 1, 1), 1);
    }

    private static HandChecked of(String op, String title, Map<String, Float> scalars) {
        return new HandChecked(
                op, title, new Arguments(new LinkedHashMap<>(), scalars, Set.of()), new LinkedHashMap<>());
    }

    /** The values repeat until they fill the shape. */
    private HandChecked with(String name, long[] shape, double... values) {
        Array tensor = Array.zeros(shape);
        Arrays.setAll(tensor.values(), i -> values[i % values.length]);
        arguments.tensors().put(name, tensor);
        return this;
    }

    private HandChecked gives(String name, double... values) {
        expected.put(name, values);
        return this;
    }

    private static long[] shape(long... sizes) {
        return sizes;
    }
}
