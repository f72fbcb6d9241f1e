package dev.tilesmith.samples.reference;

import dev.tilesmith.ir.DType;
import java.util.Arrays;
import java.util.Locale;

/**
 * How far a result lies from its reference.
 *
 * @param error the norm of the difference over the norm of the reference; NaN if the result has one
 */
public record Deviation(String tensor, double error, double tolerance) {
    /** Values this small on average are compared by their absolute error. */
    private static final double FLOOR = 1e-3;

    /** Compares a result of a call whose inputs have the type {@code precision}. Integers must be equal. */
    public static Deviation of(String tensor, Array result, Array reference, DType precision) {
        boolean gradient = tensor.startsWith("d");
        double tolerance = switch (precision) {
            case BF16 -> gradient ? 1.5e-2 : 8e-3;
            case F16 -> gradient ? 8e-3 : 5e-3;
            case F32 -> gradient ? 2e-4 : 1e-4;
            case I32, I64, BOOL -> 0;
        };
        if (!Arrays.equals(result.shape(), reference.shape())) {
            return new Deviation(tensor, Double.POSITIVE_INFINITY, tolerance);
        }
        double[] got = result.values(), want = reference.values();
        double difference = 0, size = 0;
        for (int i = 0; i < want.length; i++) {
            if (Double.isInfinite(want[i]) && got[i] == want[i]) {
                continue;
            }
            difference += (got[i] - want[i]) * (got[i] - want[i]);
            size += want[i] * want[i];
        }
        double least = FLOOR * FLOOR * Math.max(want.length, 1);
        return new Deviation(tensor, Math.sqrt(difference / Math.max(size, least)), tolerance);
    }

    public boolean passes() {
        return error <= tolerance;
    }

    @Override
    public String toString() {
        return passes()
                ? String.format(Locale.ROOT, "%s %.1e", tensor, error)
                : String.format(Locale.ROOT, "%s %.1e (over %.1e)", tensor, error, tolerance);
    }
}
