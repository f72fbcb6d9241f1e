package dev.tilesmith.samples.reference;

import static dev.tilesmith.samples.reference.Algebra.plus;
import static dev.tilesmith.samples.reference.Algebra.times;
import static dev.tilesmith.samples.reference.Algebra.vector;

import dev.tilesmith.samples.cases.Case;
import dev.tilesmith.samples.cases.Draw;
import java.util.List;

/** {@code h = exp(g) h + x}, and {@code o = h}. */
public final class HgrnReference extends Recurrence {
    @Override
    List<String> ownFields() {
        return List.of("D");
    }

    @Override
    void drawInputs(Case spec, Draw draw) {
        draw.tokens("x", spec.size("D"));
        draw.gates("g", spec.size("D"));
    }

    @Override
    long[] stateShape(Case spec) {
        return new long[] {spec.size("D")};
    }

    @Override
    long[] stateShape(Arguments arguments) {
        return new long[] {arguments.get("x").size(2)};
    }

    @Override
    double[] advance(Step step, double[] before) {
        return plus(times(decay(step), before), step.read("x"));
    }

    @Override
    double[] output(Step step, double[] after) {
        return after;
    }

    @Override
    double[] retreat(Step step, double[] before, double[] after, double[] later) {
        double[] dx = plus(later, step.read("do")), earlier = times(dx, decay(step));
        step.add("dx", dx);
        step.add("dg", times(earlier, before));
        return earlier;
    }

    private static double[] decay(Step step) {
        double[] g = step.read("g");
        return vector(g.length, i -> Math.exp(g[i]));
    }
}
