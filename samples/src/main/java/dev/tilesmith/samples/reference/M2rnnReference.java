package dev.tilesmith.samples.reference;

import static dev.tilesmith.samples.reference.Algebra.left;
import static dev.tilesmith.samples.reference.Algebra.outer;
import static dev.tilesmith.samples.reference.Algebra.plus;
import static dev.tilesmith.samples.reference.Algebra.product;
import static dev.tilesmith.samples.reference.Algebra.right;
import static dev.tilesmith.samples.reference.Algebra.scaled;
import static dev.tilesmith.samples.reference.Algebra.transposed;
import static dev.tilesmith.samples.reference.Algebra.vector;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.samples.cases.Case;
import dev.tilesmith.samples.cases.Decay;
import dev.tilesmith.samples.cases.Draw;
import java.util.List;
import java.util.stream.Stream;

/** {@code z = tanh(h w + k v^T)}, {@code h = f h + (1 - f) z}, and {@code o = q^T h}. */
public final class M2rnnReference extends Recurrence {
    private static final List<String> INPUTS = List.of("q", "k", "v", "w", "f");

    @Override
    List<String> ownFields() {
        return List.of("H", "K", "V", "heads");
    }

    @Override
    void drawInputs(Case spec, Draw draw) {
        if (!INPUTS.containsAll(spec.heads().keySet())) {
            throw new InputException("heads names " + spec.heads().keySet() + "; use q, k, v, w or f");
        }
        if (INPUTS.stream().mapToLong(name -> heads(spec, name)).max().orElse(0) != spec.size("H")) {
            throw new InputException("H is " + spec.size("H") + " but must be the largest head count");
        }
        long keys = spec.size("K"), values = spec.size("V");
        double bias = spec.decay() == Decay.WEAK ? 4 : 0;
        draw.tokens("q", heads(spec, "q"), keys);
        draw.tokens("k", draw.normal("k", 0.5), heads(spec, "k"), keys);
        draw.tokens("v", heads(spec, "v"), values);
        draw.tensor("w", draw.normal("w", 0.5 / Math.sqrt((double) values)), heads(spec, "w"), values, values);
        draw.tokens("f", draw.each("f", random -> Draw.sigmoid(random.nextGaussian() + bias)), heads(spec, "f"));
    }

    private static long heads(Case spec, String tensor) {
        return spec.heads().getOrDefault(tensor, spec.size("H"));
    }

    @Override
    long[] stateShape(Case spec) {
        return new long[] {spec.size("H"), spec.size("K"), spec.size("V")};
    }

    @Override
    long[] stateShape(Arguments arguments) {
        int heads = Stream.of("q", "k", "v", "f")
                .mapToInt(name -> arguments.get(name).size(2))
                .reduce(arguments.get("w").size(0), Math::max);
        return new long[] {heads, arguments.get("k").size(3), arguments.get("v").size(3)};
    }

    @Override
    double[] advance(Step step, double[] before) {
        double f = step.read("f")[0];
        return plus(scaled(f, before), scaled(1 - f, candidate(step, before)));
    }

    @Override
    double[] output(Step step, double[] after) {
        return left(step.read("q"), after);
    }

    @Override
    double[] retreat(Step step, double[] before, double[] after, double[] later) {
        double[] k = step.read("k"), v = step.read("v"), dOut = step.read("do");
        double f = step.read("f")[0];
        double limit = Math.abs(step.arguments().scalar("gradient-clipping", Double.POSITIVE_INFINITY));
        double[] z = candidate(step, before), whole = plus(later, outer(step.read("q"), dOut));
        double[] dh = vector(z.length, i -> Math.clamp(whole[i], -limit, limit));
        double[] dx = vector(z.length, i -> dh[i] * (1 - f) * (1 - z[i] * z[i]));
        step.add("dq", right(after, dOut));
        step.add("dk", right(dx, v));
        step.add("dv", left(k, dx));
        step.add("df", right(dh, plus(before, scaled(-1, z))));
        step.addWeights("dw", product(transposed(before, v.length), dx, k.length));
        return plus(scaled(f, dh), product(dx, transposed(step.readWeights("w"), v.length), v.length));
    }

    private static double[] candidate(Step step, double[] h) {
        double[] v = step.read("v");
        double[] x = plus(product(h, step.readWeights("w"), v.length), outer(step.read("k"), v));
        return vector(x.length, i -> Math.tanh(x[i]));
    }
}
