package dev.tilesmith.runtime;

import static dev.tilesmith.ir.DType.BF16;
import static dev.tilesmith.ir.DType.F16;
import static dev.tilesmith.ir.DType.F32;
import static dev.tilesmith.ir.DType.I32;
import static dev.tilesmith.ir.DType.I64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.InputException;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What tensors do on every device. */
abstract class TensorContract {
    @AutoClose
    final Device device;

    TensorContract(Device device) {
        this.device = device;
    }

    @Test
    void valuesSurviveARoundTrip() {
        float[] special = {Float.NaN, Float.NEGATIVE_INFINITY, -0f, 1.5f};
        for (DType dtype : List.of(F32, F16, BF16)) {
            assertThat(device.allocate(dtype, 2, 2).upload(special).toFloats()).isEqualTo(special);
        }
        long[] wide = {Long.MIN_VALUE, 1L << 40};
        assertThat(device.allocate(I64, 2).upload(wide).toLongs()).isEqualTo(wide);
        assertThat(device.allocate(I32, 2).upload(new int[] {-1, 7}).toInts()).containsExactly(-1, 7);
        assertThat(device.allocate(F32).upload(new float[] {3}).toFloats()).containsExactly(3);
        assertThat(device.zeros(BF16, 3).toFloats()).containsExactly(0, 0, 0);
    }

    @Test
    void viewsShowTheSameMemory() {
        DeviceTensor matrix = Programs.ramp(device, 2, 3);
        assertThat(matrix.transpose(0, -1).toFloats()).containsExactly(1, 4, 2, 5, 3, 6);
        assertThat(matrix.slice(1, 1, 3).toFloats()).containsExactly(2, 3, 5, 6);
        assertThat(matrix.select(1, 2).toFloats()).containsExactly(3, 6);
        assertThat(matrix.unsqueeze(1).shape()).containsExactly(2, 1, 3);
        assertThat(matrix.unsqueeze(-1).isContiguous()).isTrue();
        assertThat(matrix.slice(0, 1, 2).expand(0, 2).toFloats()).containsExactly(4, 5, 6, 4, 5, 6);
        assertThat(matrix.reshape(3, 2).select(0, 1).toFloats()).containsExactly(3, 4);
    }

    @Test
    void anUploadToAViewLeavesTheRestAlone() {
        DeviceTensor matrix = Programs.ramp(device, 2, 3);
        matrix.slice(1, 1, 3).transpose(0, 1).upload(new float[] {-2, -5, -3, -6});
        assertThat(matrix.toFloats()).containsExactly(1, -2, -3, 4, -5, -6);
    }

    @Test
    void aLargeViewIsCopiedInPieces() {
        int rows = 2051, columns = 2309;
        DeviceTensor matrix = device.allocate(F32, rows, columns);
        float[] values = Programs.ramp(rows * columns);
        matrix.transpose(0, 1).upload(values);
        assertThat(Arrays.equals(matrix.transpose(0, 1).toFloats(), values)).isTrue();
        assertThat(matrix.select(1, columns - 1).toFloats())
                .isEqualTo(Arrays.copyOfRange(values, values.length - rows, values.length));
    }

    @Test
    void tensorsMayBeEmpty() {
        DeviceTensor empty = device.zeros(F32, 3, 0, 2).upload(new float[0]);
        assertThat(empty.transpose(0, 2).toFloats()).isEmpty();
    }

    @Test
    void offsetsPastTwoGibibytesAreRight() {
        DeviceTensor large = device.allocate(BF16, 17, 1L << 26);
        DeviceTensor lastColumn = large.select(1, (1L << 26) - 1).upload(Programs.ramp(17));
        assertThat(lastColumn.toFloats()).isEqualTo(Programs.ramp(17));
        assertThat(large.reshape(17L << 26).select(0, (17L << 26) - 1).toFloats())
                .containsExactly(17);
    }

    @Test
    void aViewOfMoreElementsThanAnArrayHoldsIsRefused() {
        DeviceTensor vast = device.zeros(F32, 1).expand(0, 1L << 32);
        assertThat(vast.elements()).isEqualTo(1L << 32);
        assertThatThrownBy(vast::toFloats).hasMessageContaining("does not fit a Java array");
    }

    @Test
    void copiesStayOnTheDevice() {
        DeviceTensor pair = Programs.ramp(device, 2, 2);
        pair.select(0, 1).copyFrom(pair.select(0, 0));
        assertThat(pair.toFloats()).containsExactly(1, 2, 1, 2);
        assertThatThrownBy(() -> pair.copyFrom(pair)).isInstanceOf(InputException.class);
    }

    @Test
    void borrowedMemoryIsSharedAndNeverFreed() {
        DeviceTensor owner = Programs.ramp(device, 4);
        long used = device.memory().usedBytes();
        try (DeviceTensor odd = device.borrow(owner.address(), F32, new long[] {2}, new long[] {2})) {
            assertThat(odd.toFloats()).containsExactly(1, 3);
        }
        assertThat(device.memory().usedBytes()).isEqualTo(used);
        assertThatThrownBy(() -> device.borrow(owner.address() + 1, F32, new long[] {1}, new long[] {1}))
                .hasMessageContaining("multiple of 4");
    }

    @Test
    void useAfterCloseIsAnException() {
        DeviceTensor tensor = Programs.ramp(device, 4), view = tensor.slice(0, 1, 2);
        DeviceTensor survivor = Programs.ramp(device, 4);
        tensor.close();
        tensor.close();
        assertThatThrownBy(view::toFloats).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(tensor::address).hasMessageContaining("closed");
        device.close();
        assertThatThrownBy(survivor::toFloats).hasMessageContaining("is closed");
        assertThatThrownBy(() -> device.allocate(F32, 1)).hasMessageContaining("is closed");
    }

    @Test
    void mistakesAreNamed() {
        DeviceTensor tensor = Programs.ramp(device, 2, 3);
        assertThatThrownBy(() -> tensor.upload(new float[5])).hasMessageContaining("6 elements, not 5");
        assertThatThrownBy(tensor::toLongs).hasMessageContaining("integers");
        assertThatThrownBy(() -> tensor.slice(1, 2, 4)).hasMessageContaining("2 to 4");
        assertThatThrownBy(() -> tensor.size(2)).hasMessageContaining("no axis 2");
        assertThatThrownBy(() -> tensor.transpose(0, 1).reshape(6)).hasMessageContaining("contiguous");
        assertThatThrownBy(() -> device.allocate(F32, -1)).hasMessageContaining("negative");
        assertThatThrownBy(() -> device.allocate(F32, 1L << 40, 1L << 40)).hasMessageContaining("2^56");
        assertThatThrownBy(() -> device.allocate(I32, 1).upload(new long[] {1L << 31}))
                .hasMessageContaining("32 bits");
    }

    @Test
    void runningOutOfMemoryTrimsThePoolAndHarmsNothing() {
        DeviceTensor kept = Programs.ramp(device, 3);
        device.allocate(F32, 1000).close();
        assertThatThrownBy(() -> device.allocate(F32, 1L << 50))
                .isInstanceOf(OutOfDeviceMemoryException.class)
                .hasMessageContaining("out of memory on " + device);
        assertThat(device.memory().idleBytes()).isZero();
        assertThat(kept.toFloats()).isEqualTo(Programs.ramp(device, 3).toFloats());
    }
}
