package dev.tilesmith.runtime;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import dev.tilesmith.runtime.memory.Backend;
import dev.tilesmith.runtime.memory.Bytes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Copies between a strided tensor on a device and row-major memory on the host. Where the driver cannot do so directly,
 * pieces of bounded size pass through a native buffer.
 */
final class Transfer {
    private static final long STAGE_BYTES = 16L << 20;

    private final Backend backend;
    private final long stream;
    private final int width;
    private final boolean toDevice;

    Transfer(Backend backend, long stream, int elementBytes, boolean toDevice) {
        this.backend = backend;
        this.stream = stream;
        this.width = elementBytes;
        this.toDevice = toDevice;
    }

    void run(long address, Layout layout, MemorySegment host) {
        if (layout.elements() == 0) {
            return;
        }
        if (layout.isDense() && host.isNative()) {
            move(address, host);
            return;
        }
        // Dense rows need not be copied one by one.
        Layout rows = layout.isDense() ? Layout.dense(layout.elements()) : layout;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment stage = arena.allocate(Math.min(STAGE_BYTES, rows.span() * width));
            inPieces(address, rows, host, Layout.dense(rows.shape()), stage);
        }
    }

    private void move(long address, MemorySegment host) {
        if (toDevice) {
            backend.upload(host, address, stream);
        } else {
            backend.download(address, host, stream);
        }
    }

    private void inPieces(long address, Layout layout, MemorySegment host, Layout hostLayout, MemorySegment stage) {
        if (layout.span() * width > STAGE_BYTES) {
            int[] axes = layout.axesByStride();
            int axis = axes[axes.length - 1];
            long half = layout.size(axis) / 2;
            long rest = layout.size(axis) - half;
            inPieces(address, layout.withSize(axis, half), host, hostLayout, stage);
            inPieces(
                    address + half * layout.stride(axis) * width,
                    layout.withSize(axis, rest),
                    host.asSlice(half * hostLayout.stride(axis) * width),
                    hostLayout,
                    stage);
            return;
        }
        MemorySegment piece = stage.asSlice(0, layout.span() * width);
        if (!toDevice || layout.span() != layout.elements()) {
            backend.download(address, piece, stream); // An upload must put the gaps back as they were.
        }
        Layout hostPiece = new Layout(layout.shape(), hostLayout.strides());
        if (toDevice) {
            rearrange(0, host, 0, hostPiece, piece, 0, layout);
            move(address, piece);
        } else {
            rearrange(0, piece, 0, layout, host, 0, hostPiece);
        }
    }

    private void rearrange(
            int axis, MemorySegment source, long from, Layout in, MemorySegment target, long to, Layout out) {
        if (axis == in.rank()) {
            switch (width) {
                case 2 -> target.set(JAVA_SHORT_UNALIGNED, to, source.get(JAVA_SHORT_UNALIGNED, from));
                case 4 -> target.set(JAVA_INT_UNALIGNED, to, source.get(JAVA_INT_UNALIGNED, from));
                default -> Bytes.copy(source, from, target, to, width);
            }
        } else if (axis == in.rank() - 1 && in.stride(axis) == 1 && out.stride(axis) == 1) {
            Bytes.copy(source, from, target, to, in.size(axis) * width);
        } else {
            long sourceStep = in.stride(axis) * width;
            long targetStep = out.stride(axis) * width;
            for (long i = 0; i < in.size(axis); i++) {
                rearrange(axis + 1, source, from + i * sourceStep, in, target, to + i * targetStep, out);
            }
        }
    }
}
