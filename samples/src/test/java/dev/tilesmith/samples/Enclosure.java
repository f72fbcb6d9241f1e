package dev.tilesmith.samples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.ir.DType;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceTensor;
import java.util.Arrays;

/** A view inside a larger tensor, whose other elements all hold {@code filler}. */
record Enclosure(DeviceTensor whole, DeviceTensor view, float filler) {
    /** Where the view lies. Every axis also has room after its end. */
    enum Placement {
        /** Rows start on 16 bytes, so wide accesses are possible. */
        ALIGNED,
        /** Rows start one element later. */
        MISALIGNED,
        /** Only every second element of a row belongs to the view. */
        SPREAD
    }

    static Enclosure of(Device device, DType type, long[] shape, Placement placement, float filler) {
        int last = shape.length - 1;
        long[] larger = Arrays.copyOf(shape, shape.length + 1);
        Arrays.setAll(larger, axis -> larger[axis] + 1);
        larger[last] = (shape[last] / 8 + 2) * 8;
        larger[last + 1] = placement == Placement.SPREAD ? 2 : 1;
        DeviceTensor whole = fill(device.allocate(type, larger), filler), view = whole.select(-1, 0);
        for (int axis = 0; axis <= last; axis++) {
            long start = axis == last && placement == Placement.MISALIGNED ? 1 : 0;
            view = view.slice(axis, start, start + shape[axis]);
        }
        return new Enclosure(whole, view, filler);
    }

    static DeviceTensor fill(DeviceTensor tensor, float value) {
        float[] values = new float[(int) tensor.elements()];
        Arrays.fill(values, value);
        return tensor.upload(values);
    }

    /** Asserts that nothing around the view was written. This wipes the view. */
    void assertUntouched(String name) {
        fill(view, filler);
        assertThat(whole.toFloats()).as("around " + name).containsOnly(filler);
    }
}
