package dev.tilesmith.samples.reference;

import static dev.tilesmith.samples.reference.Algebra.left;
import static dev.tilesmith.samples.reference.Algebra.ones;
import static dev.tilesmith.samples.reference.Algebra.outer;
import static dev.tilesmith.samples.reference.Algebra.plus;
import static dev.tilesmith.samples.reference.Algebra.right;
import static dev.tilesmith.samples.reference.Algebra.scaled;
import static dev.tilesmith.samples.reference.Algebra.times;
import static dev.tilesmith.samples.reference.Algebra.vector;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.samples.cases.Case;
import dev.tilesmith.samples.cases.Draw;
import dev.tilesmith.samples.cases.RandomTensor;
import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/**
 * {@code S = exp(g + gk + gv) * S + b (a^T S) + k v^T}, and {@code o = scale q^T S}. GLA, IPLR and DPLR differ in which
 * inputs they have; an absent one is zero.
 */
public final class LinearReference extends Recurrence {
    public static final LinearReference GLA = new LinearReference("gates", "with");
    public static final LinearReference IPLR = new LinearReference("key-bias");
    public static final LinearReference DPLR = new LinearReference("key-bias");

    private final List<String> fields;

    private LinearReference(String... fields) {
        this.fields = List.of(fields);
    }

    @Override
    List<String> ownFields() {
        return Stream.concat(Stream.of("H", "K", "V"), fields.stream()).toList();
    }

    @Override
    void drawInputs(Case spec, Draw draw) {
        long heads = spec.size("H"), keys = spec.size("K"), values = spec.size("V");
        draw.tokens("q", heads, keys);
        draw.tokens("k", heads, keys);
        draw.tokens("v", heads, values);
        List<String> chosen =
                Stream.concat(spec.gates().stream(), spec.with().stream()).toList();
        for (String gate : equals(DPLR) ? List.of("gk") : chosen) {
            switch (gate) {
                case "g" -> draw.gates(gate, heads);
                case "gk" -> draw.gates(gate, heads, keys);
                case "gv" -> draw.gates(gate, heads, values);
                default -> throw new InputException("there is no gate '" + gate + "'; use g, gk or gv");
            }
        }
        if (!equals(GLA)) {
            drawDeltaRule(spec, draw);
        }
    }

    /** With a unit key, a = -key and b = rate * key erase a part of what the key holds. */
    private void drawDeltaRule(Case spec, Draw draw) {
        long heads = spec.size("H"), keys = spec.size("K"), time = spec.size("T");
        boolean ratePerChannel = equals(DPLR);
        RandomTensor.Rows a = (row, key) -> {
            long head = spec.headFirst() ? row / time : row / (time * heads) * heads + row % heads;
            RandomGenerator own = draw.random("key", row), shared = draw.random("bias", head);
            Arrays.setAll(key, _ -> own.nextGaussian() + spec.keyBias() * shared.nextGaussian());
            double length = Math.sqrt(right(key, key)[0]);
            Arrays.setAll(key, i -> -key[i] / length);
        };
        RandomTensor.Rows b = (row, key) -> {
            a.fill(row, key);
            RandomGenerator rates = draw.random("rate", row);
            double common = rates.nextGaussian();
            Arrays.setAll(key, i -> -key[i] * Draw.sigmoid(ratePerChannel ? rates.nextGaussian() : common));
        };
        draw.tokens("a", a, heads, keys);
        draw.tokens("b", b, heads, keys);
    }

    @Override
    long[] stateShape(Case spec) {
        return new long[] {spec.size("H"), spec.size("K"), spec.size("V")};
    }

    @Override
    long[] stateShape(Arguments arguments) {
        Array k = arguments.get("k");
        return new long[] {k.size(2), k.size(3), arguments.get("v").size(3)};
    }

    @Override
    double[] advance(Step step, double[] before) {
        double[] k = step.read("k"), v = step.read("v");
        double[] a = step.readOrZeros("a", k.length), b = step.readOrZeros("b", k.length);
        double[] kept = times(decay(step, k.length, v.length), before);
        return plus(plus(kept, outer(b, left(a, before))), outer(k, v));
    }

    @Override
    double[] output(Step step, double[] after) {
        return scaled(scale(step), left(step.read("q"), after));
    }

    @Override
    double[] retreat(Step step, double[] before, double[] after, double[] later) {
        double[] k = step.read("k"), v = step.read("v"), dOut = scaled(scale(step), step.read("do"));
        double[] a = step.readOrZeros("a", k.length), b = step.readOrZeros("b", k.length);
        double[] dAfter = plus(later, outer(step.read("q"), dOut)), dRead = left(b, dAfter);
        step.add("dq", right(after, dOut));
        step.add("dk", right(dAfter, v));
        step.add("dv", left(k, dAfter));
        step.add("da", right(before, dRead));
        step.add("db", right(dAfter, left(a, before)));
        double[] dKept = times(dAfter, decay(step, k.length, v.length)), dGates = times(dKept, before);
        step.add("dg", Arrays.stream(dGates).sum());
        step.add("dgk", right(dGates, ones(v.length)));
        step.add("dgv", left(ones(k.length), dGates));
        return plus(dKept, outer(a, dRead));
    }

    private static double[] decay(Step step, int keys, int values) {
        double g = step.readOrZeros("g", 1)[0];
        double[] gk = step.readOrZeros("gk", keys), gv = step.readOrZeros("gv", values);
        return outer(vector(keys, i -> Math.exp(g + gk[i])), vector(values, j -> Math.exp(gv[j])));
    }

    private static double scale(Step step) {
        return step.arguments()
                .scalar("scale", 1 / Math.sqrt(step.arguments().get("k").size(3)));
    }
}
