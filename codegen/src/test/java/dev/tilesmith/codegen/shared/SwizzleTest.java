package dev.tilesmith.codegen.shared;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.codegen.layout.Layout;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SwizzleTest {
    /** Which of the eight groups of banks serve eight lanes' 16 bytes each. */
    private static List<Integer> banks(Swizzle swizzle, IntUnaryOperator byteOfLane) {
        return IntStream.range(0, 8)
                .map(byteOfLane)
                .mapToObj(offset -> swizzle.apply(offset) / 16 % 8)
                .toList();
    }

    private static Transfer transfer(int size, Integer... lanes) {
        Layout layout = new Layout(size, List.of(lanes));
        return Transfer.choose(layout, layout.registerMask(), 2);
    }

    @ParameterizedTest
    @ValueSource(ints = {16, 32, 64, 128, 256})
    void rowsAreWrittenAndMatricesReadWithoutConflicts(int columns) {
        int size = 16 * columns, rowBytes = 2 * columns;
        Transfer rows = transfer(size, 8, 16, 32, 64, 128);
        Transfer matrices = transfer(size, 2, 4, columns, 2 * columns, 4 * columns);
        assertThat(matrices.form()).isEqualTo(Transfer.Form.MATRIX);

        Swizzle swizzle = Swizzle.choose(2 * size, 2, List.of(rows, matrices));

        assertThat(banks(swizzle, lane -> 16 * lane)).doesNotHaveDuplicates();
        assertThat(banks(swizzle, lane -> rowBytes * lane)).doesNotHaveDuplicates();
        assertThat(IntStream.range(0, 2 * size).map(swizzle::apply).sorted().toArray())
                .isEqualTo(IntStream.range(0, 2 * size).toArray());
        assertThat(IntStream.range(0, 2 * size)).allMatch(offset -> swizzle.apply(offset) % 16 == offset % 16);
    }

    @Test
    void aBufferWithoutConflictsIsLeftAlone() {
        assertThat(Swizzle.choose(2048, 2, List.of(transfer(1024, 8, 16, 32, 64, 128))))
                .isEqualTo(Swizzle.none(2048));
    }

    @Test
    void panelsFollowEachOtherAndRowsFlipTheirPieces() {
        int rows = 16, rowBytes = 256;
        Swizzle panels = Swizzle.panels(rows * rowBytes, rowBytes);
        assertThat(panels.apply(128)).isEqualTo(rows * 128);
        assertThat(panels.apply(11 * rowBytes + 5 * 16)).isEqualTo(11 * 128 + (5 ^ 11 % 8) * 16);
    }
}
