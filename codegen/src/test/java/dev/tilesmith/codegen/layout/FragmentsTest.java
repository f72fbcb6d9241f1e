package dev.tilesmith.codegen.layout;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.TileType;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Against the PTX manual's tables for {@code mma.m16n8k16}, where a lane is 4 * group + member. */
class FragmentsTest {
    private static final TileType A = tile(16, 16), B = tile(16, 8), C = tile(16, 8);
    private static final Layout SUM = Fragments.accumulator(C, 1);

    private static TileType tile(Integer... shape) {
        return new TileType(DType.BF16, List.of(shape));
    }

    /** The row and column of each element that a thread holds. */
    private static List<String> held(Layout layout, TileType type, int thread) {
        int columns = Fragments.columns(type);
        return Bits.values(layout.registerMask()).stream()
                .map(register -> register | Bits.apply(layout.threadBits(), thread))
                .map(index -> index / columns + "," + index % columns)
                .toList();
    }

    @Test
    void aLaneHoldsWhatTheManualSays() {
        int lane = 4 * 5 + 3;
        assertThat(held(SUM, C, lane)).containsExactly("5,6", "5,7", "13,6", "13,7");
        assertThat(held(Fragments.operandA(A, C, SUM), A, lane))
                .containsExactly("5,6", "5,7", "5,14", "5,15", "13,6", "13,7", "13,14", "13,15");
        assertThat(held(Fragments.operandB(B, C, SUM), B, lane)).containsExactly("6,5", "7,5", "14,5", "15,5");
    }

    @Test
    void anAccumulatorIsTheNextProductsOperandA() {
        TileType square = tile(64, 64);
        Layout sum = Fragments.accumulator(square, 4);
        assertThat(Fragments.operandA(square, square, sum).threadBits()).isEqualTo(sum.threadBits());
    }

    @Test
    void warpsThatSplitTheRowsEachHoldAllOfB() {
        TileType square = tile(64, 64);
        assertThat(Fragments.operandB(square, square, Fragments.accumulator(square, 4))
                        .warps())
                .containsOnly(0);
    }

    @Test
    void warpsSplitTheBatchBeforeTheRows() {
        TileType batch = tile(2, 32, 32);
        assertThat(Fragments.accumulator(batch, 2).describe(batch)).contains("warps[0:1]");
        assertThat(Fragments.accumulator(batch, 4).describe(batch)).contains("warps[1:16 0:1]");
    }
}
