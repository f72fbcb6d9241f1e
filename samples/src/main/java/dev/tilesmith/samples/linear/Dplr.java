package dev.tilesmith.samples.linear;

import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.samples.api.QkvGradients;
import dev.tilesmith.samples.api.Results;

/** Diagonal plus low rank, as in RWKV-7: {@code S = exp(gk) * S + b (a^T S) + k v^T}. */
public final class Dplr extends LinearCall<Dplr, Dplr.InputGradients> {
    /** Both passes, for callers that go by tensor names. */
    public static final Operator OPERATOR = operator(Variant.DPLR);

    /** What a backward pass gives. */
    public static final class InputGradients extends QkvGradients {
        private InputGradients(Results results) {
            super(results);
        }

        public DeviceTensor da() {
            return of("a");
        }

        public DeviceTensor db() {
            return of("b");
        }

        public DeviceTensor dgk() {
            return of("gk");
        }
    }

    private Dplr(DeviceTensor q) {
        super(OPERATOR, q, InputGradients::new);
    }

    /** Starts a call. {@code a}, {@code b} and the log gate {@code gk} have the shape of {@code k}. */
    public static Dplr of(
            DeviceTensor q, DeviceTensor k, DeviceTensor v, DeviceTensor a, DeviceTensor b, DeviceTensor gk) {
        return new Dplr(q).qkv(q, k, v).tensor("a", a).tensor("b", b).tensor("gk", gk);
    }

    @Override
    protected Dplr self() {
        return this;
    }
}
