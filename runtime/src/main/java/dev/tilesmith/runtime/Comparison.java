package dev.tilesmith.runtime;

import static dev.tilesmith.ir.DType.BF16;
import static dev.tilesmith.ir.DType.F16;
import static dev.tilesmith.ir.DType.F32;
import static dev.tilesmith.ir.DType.I32;
import static dev.tilesmith.ir.DType.I64;
import static java.lang.Double.POSITIVE_INFINITY;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.Kernel;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import java.nio.FloatBuffer;
import java.util.Map;
import java.util.stream.IntStream;

/** Compares two results where they are, so that gigabytes need not travel to the host. */
final class Comparison extends Kernel {
    static final int TILE = 8192;

    /** A dimension has 31 bits, so longer tensors are taken in pieces. */
    private static final long PIECE = 1L << 30;

    private static final Comparison PROGRAM = new Comparison();

    private final Dim n = dim("N");
    private final Tensor expected = in("expected", n).type(F32, BF16, F16, I32, I64);
    private final Tensor actual = in("actual", n).typeOf(expected);
    private final Tensor gaps = out("gaps", n.ceilDiv(TILE));
    private final Tensor sizes = out("sizes", n.ceilDiv(TILE));

    private Comparison() {
        super("compare", "the largest difference and the largest magnitude of each tile");
    }

    @Override
    protected void body(KernelBuilder p) {
        p.warps(8);
        Span i = p.grid(n, TILE);
        Tile want = expected.load(i).padded(0), got = actual.load(i).padded(0);
        Tile gap, size;
        if (expected.dtype().isFloat()) {
            Tile a = want.to(F32), b = got.to(F32);
            Tile known = a.abs().lt(POSITIVE_INFINITY), valid = b.abs().lt(POSITIVE_INFINITY);
            gap = known.select(valid.select(a.sub(b).abs(), POSITIVE_INFINITY), 0);
            size = known.select(a.abs(), 0);
        } else {
            size = p.zeros(TILE);
            gap = want.eq(got).select(size, POSITIVE_INFINITY);
        }
        gaps.store(gap.maxOver(0).reshape(), i.index());
        sizes.store(size.maxOver(0).reshape(), i.index());
    }

    /**
     * The largest difference in any tile, relative to the magnitude of that tile plus that of a typical one: the first
     * allows for large values, the second for sums that cancel. It is infinite if a finite value is missing or integers
     * differ. Where {@code expected} is not finite, anything goes.
     */
    static double difference(DeviceTensor expected, DeviceTensor actual, Stream stream) {
        return difference(expected, actual, stream, PIECE);
    }

    static double difference(DeviceTensor expected, DeviceTensor actual, Stream stream, long piece) {
        DeviceTensor want = expected.span(), got = actual.span();
        FloatBuffer gaps = FloatBuffer.allocate(Math.toIntExact(Math.ceilDiv(want.elements(), TILE)));
        FloatBuffer sizes = FloatBuffer.allocate(gaps.capacity());
        for (long start = 0; start < want.elements(); start += piece) {
            long end = Math.min(want.elements(), start + piece);
            Call call = stream.device().call(PROGRAM).on(stream).configuration(Map.of());
            call.with("expected", want.slice(0, start, end)).with("actual", got.slice(0, start, end));
            try (Tensors tiles = call.run()) {
                gaps.put(tiles.get("gaps").toFloats());
                sizes.put(tiles.get("sizes").toFloats());
            }
        }
        return worst(gaps.array(), sizes.array());
    }

    private static double worst(float[] gaps, float[] sizes) {
        double typical =
                IntStream.range(0, sizes.length).mapToDouble(i -> sizes[i]).sum() / sizes.length;
        return IntStream.range(0, gaps.length)
                .mapToDouble(i -> gaps[i] / (sizes[i] + typical + Float.MIN_NORMAL))
                .max()
                .orElse(0);
    }
}
