package dev.tilesmith.runtime;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Signature;
import dev.tilesmith.runtime.Frame.Slot;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The checks that a shape does not settle, and so every call repeats: aliasing and offsets. */
final class CallChecks {
    private final Signature signature;
    private final Frame frame;
    private final List<Slot> given;
    private final List<Slot> written;

    /** A host copy is never changed, so one that has passed needs no second look. */
    private volatile long[] validOffsets = {};

    CallChecks(Signature signature, Frame frame) {
        this.signature = signature;
        this.frame = frame;
        given = frame.slots().stream().filter(Slot::given).toList();
        written = given.stream().filter(Slot::isWritten).toList();
        for (Slot slot : written) {
            if (slot.layout().mayOverlapItself()) {
                throw error("'%s' is written, but its elements overlap (%s); pass a tensor of its own"
                        .formatted(slot.name(), slot.layout()));
            }
        }
    }

    void check(Call call) {
        for (Slot output : written) {
            for (Slot other : given) {
                if (!other.name().equals(output.name())) {
                    checkApart(output, other, call);
                }
            }
        }
        DeviceTensor offsets = offsetsOf(call);
        if (offsets != null) {
            checkOffsets(offsets.knownLongs());
        }
    }

    /** Has a graph check the call's offsets again, since they may change between replays. */
    void watchOffsets(Call call, Recording recording) {
        DeviceTensor offsets = offsetsOf(call);
        if (offsets != null) {
            recording.watch(offsets, this::checkOffsets);
        }
    }

    private @Nullable DeviceTensor offsetsOf(Call call) {
        Signature.Packing packing = signature.packing();
        return packing == null ? null : call.tensors().get(packing.offsets());
    }

    private void checkApart(Slot output, Slot other, Call call) {
        Map<String, DeviceTensor> tensors = call.tensors();
        DeviceTensor a = Objects.requireNonNull(tensors.get(output.name()));
        DeviceTensor b = Objects.requireNonNull(tensors.get(other.name()));
        if (other.name().equals(output.spec().mayReplace()) && a.isSameView(b)) {
            if (call.saves()) {
                throw error("'%s' cannot replace '%s' when a backward pass follows; pass a tensor of its own"
                        .formatted(output.name(), other.name()));
            }
        } else if (mayShareBytes(a, b)) {
            throw error("'%s' is written, but overlaps '%s'; pass a tensor of its own"
                    .formatted(output.name(), other.name()));
        }
    }

    /**
     * False if the tensors lie one after the other, or take different parts of every row for some length of row, as
     * slices of one fused buffer do.
     */
    private static boolean mayShareBytes(DeviceTensor a, DeviceTensor b) {
        long gap = b.openAddress() - a.openAddress();
        if (a.elements() == 0 || b.elements() == 0 || gap >= a.spanBytes() || -gap >= b.spanBytes()) {
            return false;
        }
        for (long stride : a.strides()) {
            long row = stride * a.dtype().bytes();
            long start = row == 0 ? 0 : Math.floorMod(gap, row);
            if (start > 0 && start >= reachInRow(a, row) && start + reachInRow(b, row) <= row) {
                return false;
            }
        }
        return true;
    }

    /** The bytes that a tensor spans when whole multiples of {@code row} bytes are left out. */
    private static long reachInRow(DeviceTensor tensor, long row) {
        int width = tensor.dtype().bytes();
        long reach = width;
        for (int axis = 0; axis < tensor.rank(); axis++) {
            reach += (tensor.size(axis) - 1) * (tensor.layout().stride(axis) * width % row);
        }
        return reach;
    }

    @SuppressWarnings("ReferenceEquality")
    private void checkOffsets(long[] offsets) {
        if (offsets == validOffsets) {
            return;
        }
        Signature.Packing packing = Objects.requireNonNull(signature.packing());
        long time = Objects.requireNonNull(frame.dimensions().get(packing.time()));
        if (offsets[0] != 0) {
            throw badOffsets(packing, time, "starts at " + offsets[0]);
        }
        for (int i = 1; i < offsets.length; i++) {
            if (offsets[i] < offsets[i - 1]) {
                throw badOffsets(
                        packing, time, "falls from " + offsets[i - 1] + " to " + offsets[i] + " at index " + i);
            }
        }
        if (offsets[offsets.length - 1] != time) {
            throw badOffsets(packing, time, "ends at " + offsets[offsets.length - 1]);
        }
        validOffsets = offsets;
    }

    private InputException badOffsets(Signature.Packing packing, long time, String fault) {
        return error(
                "'%s' %s; it must rise from 0 to %s = %s".formatted(packing.offsets(), fault, packing.time(), time));
    }

    private InputException error(String message) {
        return new InputException(signature.name() + ": " + message);
    }
}
