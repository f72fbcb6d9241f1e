package dev.tilesmith.runtime.cpu;

import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.runtime.host.Slot;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** The steps of reductions and matrix products. */
final class Contractions {
    private Contractions() {}

    /** Folds the axis in halves, which keeps a long sum as accurate as a GPU's tree does. */
    static Runnable reduce(Operation.Reduce reduce, Slot source, Slot result) {
        TileType type = reduce.source().type();
        List<Integer> order =
                new ArrayList<>(IntStream.range(0, type.rank()).boxed().toList());
        Collections.rotate(order.subList(0, reduce.axis() + 1), 1);
        Walk axisFirst = Walk.permuting(type, order);
        Slot partial = new Slot(source.isFloat(), source.size());
        return () -> {
            axisFirst.gather(source, 0, partial);
            for (int half = partial.size() / 2; half >= result.size(); half /= 2) {
                if (partial.isFloat()) {
                    fold(reduce.function(), partial.floats(), half);
                } else {
                    fold(reduce.function(), partial.integers(), half, type.element() == DType.I32);
                }
            }
            partial.copyTo(0, result, 0, result.size());
        };
    }

    private static void fold(Primitive function, float[] values, int half) {
        for (int i = 0; i < half; i++) {
            float a = values[i];
            float b = values[half + i];
            values[i] = function == Primitive.ADD ? a + b : function.apply(a, b);
        }
    }

    private static void fold(Primitive function, long[] values, int half, boolean narrow) {
        for (int i = 0; i < half; i++) {
            long joined = function.apply(values[i], values[half + i]);
            values[i] = narrow ? (int) joined : joined;
        }
    }

    /**
     * Builds each row of the result from multiples of the rows of {@code b}. Rows are copied to arrays of their own, as
     * the JIT vectorises only a loop whose arrays share one index.
     */
    static Runnable mma(Operation.Mma mma, List<Slot> operands, Slot result) {
        List<Integer> shape = mma.a().type().shape();
        int m = shape.get(shape.size() - 2);
        int k = shape.getLast();
        int n = mma.b().type().shape().getLast();
        float[] a = operands.get(0).floats();
        float[] b = operands.get(1).floats();
        float[] c = operands.get(2).floats();
        float[] d = result.floats();
        float[][] rowsOfB = new float[k][n];
        float[] sum = new float[n];
        return () -> {
            for (int row = 0; row < d.length / n; row++) {
                if (row % m == 0) {
                    for (int inner = 0; inner < k; inner++) {
                        System.arraycopy(b, (row / m * k + inner) * n, rowsOfB[inner], 0, n);
                    }
                }
                System.arraycopy(c, row * n, sum, 0, n);
                for (int inner = 0; inner < k; inner += 8) {
                    addEightRows(sum, a, row * k + inner, rowsOfB, inner);
                }
                System.arraycopy(sum, 0, d, row * n, n);
            }
        };
    }

    private static void addEightRows(float[] sum, float[] a, int at, float[][] b, int row) {
        float a0 = a[at], a1 = a[at + 1], a2 = a[at + 2], a3 = a[at + 3];
        float a4 = a[at + 4], a5 = a[at + 5], a6 = a[at + 6], a7 = a[at + 7];
        float[] b0 = b[row], b1 = b[row + 1], b2 = b[row + 2], b3 = b[row + 3];
        float[] b4 = b[row + 4], b5 = b[row + 5], b6 = b[row + 6], b7 = b[row + 7];
        for (int j = 0; j < sum.length; j++) {
            sum[j] += (a0 * b0[j] + a1 * b1[j] + a2 * b2[j] + a3 * b3[j])
                    + (a4 * b4[j] + a5 * b5[j] + a6 * b6[j] + a7 * b7[j]);
        }
    }
}
