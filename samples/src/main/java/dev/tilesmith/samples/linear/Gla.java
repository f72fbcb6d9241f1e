package dev.tilesmith.samples.linear;

import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.samples.api.QkvGradients;
import dev.tilesmith.samples.api.Results;
import org.jspecify.annotations.Nullable;

/** Gated linear attention: {@code S = exp(g + gk + gv) * S + k v^T}. Gates are natural logarithms. */
public final class Gla extends LinearCall<Gla, Gla.InputGradients> {
    /** Both passes, for callers that go by tensor names. */
    public static final Operator OPERATOR = operator(Variant.GLA);

    /** What a backward pass gives. */
    public static final class InputGradients extends QkvGradients {
        private InputGradients(Results results) {
            super(results);
        }

        public DeviceTensor dg() {
            return of("g");
        }

        public DeviceTensor dgk() {
            return of("gk");
        }

        public DeviceTensor dgv() {
            return of("gv");
        }
    }

    private Gla(DeviceTensor q) {
        super(OPERATOR, q, InputGradients::new);
    }

    /** Starts a call without gates. */
    public static Gla of(DeviceTensor q, DeviceTensor k, DeviceTensor v) {
        return new Gla(q).qkv(q, k, v);
    }

    /** Adds the gate {@code g}, of shape [B, T, H]. */
    public Gla gate(@Nullable DeviceTensor g) {
        return tensor("g", g);
    }

    /** Adds the gate {@code gk}, of shape [B, T, H, K]. */
    public Gla keyGate(@Nullable DeviceTensor gk) {
        return tensor("gk", gk);
    }

    /** Adds the gate {@code gv}, of shape [B, T, H, V]. */
    public Gla valueGate(@Nullable DeviceTensor gv) {
        return tensor("gv", gv);
    }

    /** Runs each sequence from its last step to its first. */
    public Gla reverse() {
        return flag("reverse", true);
    }

    @Override
    protected Gla self() {
        return this;
    }
}
