package dev.tilesmith.samples.m2rnn;

import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.samples.api.QkvGradients;
import dev.tilesmith.samples.api.Recurrent;
import dev.tilesmith.samples.api.Results;

/**
 * M2RNN: {@code z = tanh(h w + k v^T)}, {@code h = f h + (1 - f) z}, and {@code o = q^T h}. States are [N, H, K, V],
 * where H is the largest head count. An input with fewer heads shares each among consecutive ones.
 */
public final class M2rnn extends Recurrent<M2rnn, M2rnn.InputGradients> {
    /** Both passes, for callers that go by tensor names. */
    public static final Operator OPERATOR = new Operator("m2rnn", new M2rnnForward(), new M2rnnBackward());

    /** What a backward pass gives. */
    public static final class InputGradients extends QkvGradients {
        private InputGradients(Results results) {
            super(results);
        }

        public DeviceTensor dw() {
            return of("w");
        }

        public DeviceTensor df() {
            return of("f");
        }
    }

    private M2rnn(DeviceTensor q) {
        super(OPERATOR, q, InputGradients::new);
    }

    /**
     * Starts a call.
     *
     * @param q [B, T, heads, K]
     * @param k [B, T, heads, K]
     * @param v [B, T, heads, V]
     * @param w [heads, V, V]
     * @param f [B, T, heads], the share of the state that is kept, in the type of {@code q} or fp32
     */
    public static M2rnn of(DeviceTensor q, DeviceTensor k, DeviceTensor v, DeviceTensor w, DeviceTensor f) {
        return new M2rnn(q)
                .tensor("q", q)
                .tensor("k", k)
                .tensor("v", v)
                .tensor("w", w)
                .tensor("f", f);
    }

    /** Clips each element of a step's whole state gradient to [-limit, limit]. */
    public M2rnn gradientClipping(float limit) {
        return scalar("gradient-clipping", limit);
    }

    @Override
    protected M2rnn self() {
        return this;
    }
}
