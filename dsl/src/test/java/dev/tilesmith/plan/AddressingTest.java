package dev.tilesmith.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.ir.DType;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AddressingTest {
    @ParameterizedTest
    @CsvSource({
        "BF16, 256, 5, 64, 64, 1, 8",
        "F32, 256, 5, 64, 64, 1, 4",
        "BF16, 260, 5, 64, 64, 1, 2",
        "BF16, 256, 5, 60, 64, 1, 4",
        "BF16, 256, 5, 64, 65, 1, 1",
        "BF16, 256, 1, 64, 65, 1, 8",
        "BF16, 256, 5, 64, 128, 2, 1"
    })
    void aVectorDividesTheAddressTheRowAndEveryStrideInUse(
            DType type, long address, long rows, long columns, long rowStride, long step, int vector) {
        assertThat(Addressing.of(type, address, new long[] {rows, columns}, new long[] {rowStride, step}))
                .isEqualTo(new Addressing(vector));
    }
}
