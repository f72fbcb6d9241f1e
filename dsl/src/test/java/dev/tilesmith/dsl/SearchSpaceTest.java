package dev.tilesmith.dsl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Plan;
import dev.tilesmith.plan.Specialization;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SearchSpaceTest {
    /** PARTS exists only for one value of SPLIT, and BLOCK must not exceed D. */
    private static final class Copy extends Kernel {
        private final Dim d = fixed("D");
        private final Tensor x = in("x", d), y = out("y", d);

        Copy() {
            super("copy", "y = x");
        }

        @Override
        protected void body(KernelBuilder p) {
            p.warps(4);
            int parts = p.tunable("SPLIT", 0, 1) == 1 ? p.tunable("PARTS", 2, 4) : 1;
            int block = p.tunable("BLOCK", 64, 32, 64);
            p.require(block <= d.size(), "a block must not exceed D");
            Span i = p.grid(d, block / parts);
            y.store(x.load(i), i);
        }
    }

    private final Copy copy = new Copy();

    private static Specialization of(long size) {
        return new Specialization(Map.of("D", size), Map.of("x", DType.F32, "y", DType.F32), Set.of());
    }

    @Test
    void listsEachConfigurationOnceWithTheDefaultFirst() {
        assertThat(copy.traceAll(of(64)))
                .map(plan -> plan.configuration().toString())
                .containsExactly(
                        "{SPLIT=0, BLOCK=64}",
                        "{SPLIT=0, BLOCK=32}",
                        "{SPLIT=1, PARTS=2, BLOCK=64}",
                        "{SPLIT=1, PARTS=2, BLOCK=32}",
                        "{SPLIT=1, PARTS=4, BLOCK=64}",
                        "{SPLIT=1, PARTS=4, BLOCK=32}");
    }

    @Test
    void leavesOutWhatARequirementRefuses() {
        assertThat(copy.traceAll(of(40)))
                .map(plan -> plan.configuration().get("BLOCK"))
                .containsExactly(32, 32, 32);
        assertThat(copy.trace(of(40), Map.of()).configuration()).containsEntry("BLOCK", 32);
    }

    @Test
    void findsTheChoicesUnderWhichAPinnedTunableExists() {
        assertThat(copy.trace(of(64), Map.of("PARTS", 4)).configuration())
                .isEqualTo(Map.of("SPLIT", 1, "PARTS", 4, "BLOCK", 64));
    }

    @Test
    void saysWhyNothingFits() {
        assertThatThrownBy(() -> copy.traceAll(of(8)))
                .isInstanceOf(InputException.class)
                .hasMessage("copy: no configuration fits this call: a block must not exceed D");
        assertThatThrownBy(() -> copy.trace(of(64), Map.of("BLOCK", 7)))
                .hasMessage("copy: configuration {BLOCK=7} does not fit: BLOCK must be one of [64, 32]");
        assertThatThrownBy(() -> copy.trace(of(64), Map.of("BLOKC", 64)))
                .hasMessageEndingWith("there is no tunable BLOKC; use [SPLIT, BLOCK, PARTS]");
    }

    @Test
    void aFingerprintFollowsTheCodeAndNotTheChoicesThatLedToIt() {
        Plan whole = copy.trace(of(64), Map.of("BLOCK", 32));
        assertThat(whole.fingerprint())
                .isEqualTo(new Copy().trace(of(64), Map.of("PARTS", 2)).fingerprint())
                .isNotEqualTo(copy.trace(of(64), Map.of()).fingerprint());
    }

    @Test
    void theTuningKeyDefaultsToTheFixedDimensions() {
        assertThat(copy.tuningKey(of(64))).isEqualTo(Map.of("D", 64L));
    }
}
