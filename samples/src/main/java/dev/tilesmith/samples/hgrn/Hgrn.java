package dev.tilesmith.samples.hgrn;

import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.samples.api.Gradients;
import dev.tilesmith.samples.api.Recurrent;
import dev.tilesmith.samples.api.Results;

/**
 * HGRN: {@code h = exp(g) h + x}, and {@code o = h}. States are [N, D], for N sequences.
 *
 * <pre>{@code
 * try (var out = Hgrn.of(x, g).initialState(h0).forwardForTraining();
 *         var gradients = out.backward(dOut)) {
 *     float[] dx = gradients.dx().toFloats();
 * }
 * }</pre>
 */
public final class Hgrn extends Recurrent<Hgrn, Hgrn.InputGradients> {
    /** Both passes, for callers that go by tensor names. */
    public static final Operator OPERATOR = new Operator("hgrn", new HgrnForward(), new HgrnBackward());

    /** What a backward pass gives. */
    public static final class InputGradients extends Gradients {
        private InputGradients(Results results) {
            super(results);
        }

        public DeviceTensor dx() {
            return of("x");
        }

        public DeviceTensor dg() {
            return of("g");
        }
    }

    private Hgrn(DeviceTensor x) {
        super(OPERATOR, x, InputGradients::new);
    }

    /**
     * Starts a call.
     *
     * @param x [B, T, D]
     * @param g [B, T, D], natural logarithms, in the type of {@code x} or fp32
     */
    public static Hgrn of(DeviceTensor x, DeviceTensor g) {
        return new Hgrn(x).tensor("x", x).tensor("g", g);
    }

    @Override
    protected Hgrn self() {
        return this;
    }
}
