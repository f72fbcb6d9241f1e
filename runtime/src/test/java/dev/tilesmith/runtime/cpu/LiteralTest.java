package dev.tilesmith.runtime.cpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.dsl.Tile;
import dev.tilesmith.runtime.host.Sketch;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** A Java number beside an integer tile keeps its value. */
class LiteralTest {
    private static float fromThree(UnaryOperator<Tile> function) {
        return new Sketch((p, s) -> s.y.store(function.apply(p.constant(3)), p.constant(0), p.constant(0)))
                .run(new float[][] {{0}}, 1, 1)[0][0];
    }

    @Test
    void aWholeNumberIsAnInteger() {
        assertThat(fromThree(three -> three.div(2))).isEqualTo(1);
        assertThat(fromThree(three -> three.add(1L << 40).rem(4))).isEqualTo(3);
    }

    @Test
    void aNumberBeyondAllIntegersIsAFloat() {
        assertThat(fromThree(three -> three.mul(-1e30))).isEqualTo(3 * -1e30f);
    }

    @Test
    void selectWidensForANumberThatTheOtherSideCannotHold() {
        assertThat(fromThree(three -> three.lt(0).select(three, 0.5))).isEqualTo(0.5f);
        assertThat(fromThree(three -> three.lt(0).select(three, 1e10))).isEqualTo(1e10f);
    }
}
