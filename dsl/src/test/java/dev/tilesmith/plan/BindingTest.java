package dev.tilesmith.plan;

import static dev.tilesmith.ir.DType.BF16;
import static dev.tilesmith.ir.DType.F16;
import static dev.tilesmith.ir.DType.F32;
import static dev.tilesmith.ir.DType.I32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Binding.Given;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class BindingTest {
    /** A signature with every kind of declaration. */
    private static final class Heads extends Program {
        Heads() {
            super("heads", "declarations alone");
            Dim b = dim("B"), t = dim("T"), hq = dim("Hq"), hk = dim("Hk"), d = fixed("D", 256);
            Dim h = grouped("H", hq, hk), n = sequences(b, t).count();
            Tensor q = in("q", b, t, hq, d);
            in("k", b, t, hk, d).typeOf(q);
            gradient(in("h0", n, h).typeOf(q, F32).optional());
            out("o", b, t, h).typeOf(q);
            saved("states", n);
            scalar("scale");
            flag("reverse");
        }

        @Override
        protected void plan(PlanBuilder plan) {}
    }

    private final Signature signature = new Heads().signature();
    private final Map<String, Given> tensors =
            new HashMap<>(Map.of("q", Given.of(BF16, 1, 9, 4, 8), "k", Given.of(BF16, 1, 9, 2, 8)));

    private BindingTest with(String name, DType type, long... shape) {
        tensors.put(name, Given.of(type, shape));
        return this;
    }

    private Binding bind(String... options) {
        return Binding.of(signature, tensors, Set.of(options), false);
    }

    private void assertRefused(String message, String... options) {
        assertThatThrownBy(() -> bind(options))
                .isInstanceOf(InputException.class)
                .hasMessage("heads: " + message);
    }

    @Test
    void readsAndDerivesDimensionsButSpecializesOnlyOnFixedOnes() {
        Binding binding = bind("scale");
        assertThat(binding.dimensions())
                .isEqualTo(Map.of(
                        "B", 1L, "T", 9L, "Hq", 4L, "Hk", 2L, "D", 8L, "H", 4L, "N", 1L, "cu_seqlens?", 0L, "h0?", 0L));
        assertThat(binding.specialization())
                .isEqualTo(
                        new Specialization(Map.of("D", 8L), Map.of("q", BF16, "k", BF16, "o", BF16), Set.of("scale")));
    }

    @Test
    void producesGradientsWithTheirInputsAndSavedTensorsOnRequest() {
        with("h0", F32, 1, 4);
        assertThat(bind().specialization().tensors()).containsEntry("dh0", F32).doesNotContainKey("states");
        assertThat(Binding.of(signature, tensors, Set.of(), true)
                        .specialization()
                        .tensors())
                .containsEntry("states", F32);
    }

    @Test
    void countsPackedSequencesAndAllowsEmptyOnes() {
        with("q", BF16, 1, 0, 4, 8).with("k", BF16, 1, 0, 4, 8).with("cu_seqlens", I32, 4);
        assertThat(bind().dimensions()).containsEntry("N", 3L).containsEntry("T", 0L);
    }

    @Test
    void refusesUnknownNames() {
        assertRefused("there is no option 'scael'; use scale, reverse", "scael");
        with("v", BF16, 1).assertRefused("there is no tensor 'v'; use cu_seqlens, q, k, h0, dh0, o, states");
    }

    @Test
    void refusesAMissingInput() {
        tensors.remove("k");
        assertRefused("tensor 'k' is missing; pass it with shape [B, T, Hk, D]");
    }

    @Test
    void refusesAWrongShape() {
        with("h0", F32, 4).assertRefused("'h0' has shape [4] but must be [N, H]");
        with("h0", F32, 4, 1).assertRefused("'h0' has shape [4, 1] but must be [N, H] = [1, 4]");
    }

    @Test
    void refusesAWrongType() {
        with("h0", F16, 1, 4).assertRefused("'h0' is f16 but must be bf16 or f32, as 'q' is bf16");
        with("q", I32, 1, 9, 4, 8).assertRefused("'q' is i32 but must be bf16 or f16 or f32");
    }

    @Test
    void refusesAGradientWithoutItsInput() {
        with("dh0", F32, 1, 4).assertRefused("'dh0' is produced only with 'h0'; pass both or neither");
    }

    @Test
    void refusesHeadCountsThatDoNotDivide() {
        with("k", BF16, 1, 9, 3, 8).assertRefused("Hk is 3 but must divide H = 4");
        with("k", BF16, 1, 9, 0, 8).assertRefused("Hk is 0 but must divide H = 4");
    }

    @Test
    void refusesSizesOutsideTheirLimits() {
        with("q", BF16, 1, 9, 4, 0).assertRefused("D is 0; it must be at least 1");
        with("q", BF16, 1, 9, 4, 257).assertRefused("D is 257, over the limit of 256; split the input along D");
        with("q", BF16, 1, 1L << 31, 4, 8)
                .assertRefused("T is 2147483648, over the limit of 2000000000; split the input along T");
    }

    @Test
    void refusesOffsetsThatCannotDescribeSequences() {
        with("cu_seqlens", I32, 0).assertRefused("'cu_seqlens' is empty; it must rise from 0 to T");
        with("q", BF16, 2, 9, 4, 8).assertRefused("with 'cu_seqlens', B must be 1, not 2; join the sequences along T");
    }
}
