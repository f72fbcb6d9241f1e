package dev.tilesmith.samples.reference;

import java.util.Arrays;
import java.util.function.IntToDoubleFunction;

/** Vectors and row-major matrices as plain arrays. No operand is changed. */
final class Algebra {
    private Algebra() {}

    static double[] vector(int length, IntToDoubleFunction element) {
        double[] result = new double[length];
        Arrays.setAll(result, element);
        return result;
    }

    static double[] scaled(double factor, double[] x) {
        return vector(x.length, i -> factor * x[i]);
    }

    static double[] plus(double[] x, double[] y) {
        return vector(x.length, i -> x[i] + y[i]);
    }

    /** Element by element. */
    static double[] times(double[] x, double[] y) {
        return vector(x.length, i -> x[i] * y[i]);
    }

    static double[] ones(int length) {
        return vector(length, _ -> 1);
    }

    /** x y^T. */
    static double[] outer(double[] x, double[] y) {
        return product(x, y, 1);
    }

    /** x^T m. */
    static double[] left(double[] x, double[] m) {
        return product(x, m, x.length);
    }

    /** m y. */
    static double[] right(double[] m, double[] y) {
        return product(m, y, y.length);
    }

    /** a b, where a has {@code inner} columns, and b as many rows. */
    static double[] product(double[] a, double[] b, int inner) {
        int rows = a.length / inner, columns = b.length / inner;
        double[] result = new double[rows * columns];
        for (int i = 0; i < rows; i++) {
            for (int k = 0; k < inner; k++) {
                double factor = a[i * inner + k];
                for (int j = 0; j < columns; j++) {
                    result[i * columns + j] += factor * b[k * columns + j];
                }
            }
        }
        return result;
    }

    static double[] transposed(double[] m, int columns) {
        int rows = m.length / columns;
        return vector(m.length, i -> m[i % rows * columns + i / rows]);
    }

    static double[] softmax(double[] x) {
        double peak = Arrays.stream(x).max().orElse(0);
        double[] weights = vector(x.length, i -> Math.exp(x[i] - peak));
        return scaled(1 / Arrays.stream(weights).sum(), weights);
    }
}
