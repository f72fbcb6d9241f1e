package dev.tilesmith.samples.linear;

import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.samples.api.QkvGradients;
import dev.tilesmith.samples.api.Results;

/** Identity plus low rank: {@code S = S + b (a^T S) + k v^T}. */
public final class Iplr extends LinearCall<Iplr, Iplr.InputGradients> {
    /** Both passes, for callers that go by tensor names. */
    public static final Operator OPERATOR = operator(Variant.IPLR);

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
    }

    private Iplr(DeviceTensor q) {
        super(OPERATOR, q, InputGradients::new);
    }

    /** Starts a call. {@code a} and {@code b} have the shape of {@code k}. */
    public static Iplr of(DeviceTensor q, DeviceTensor k, DeviceTensor v, DeviceTensor a, DeviceTensor b) {
        return new Iplr(q).qkv(q, k, v).tensor("a", a).tensor("b", b);
    }

    @Override
    protected Iplr self() {
        return this;
    }
}
