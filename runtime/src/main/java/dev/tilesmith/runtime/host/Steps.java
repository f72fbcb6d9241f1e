package dev.tilesmith.runtime.host;

import dev.tilesmith.ir.Primitive;
import java.util.List;

/**
 * Element-wise steps over slots. The common functions have a loop of their own, because the JIT vectorises only a loop
 * that makes no choice.
 */
public final class Steps {
    /** The step of a statement that leaves nothing to do at run time. */
    public static final Runnable NOTHING = () -> {};

    private Steps() {}

    /**
     * A step that applies a function.
     *
     * @param bits 32 or 64: where an integer result wraps
     */
    public static Runnable apply(Primitive function, Slot result, List<Slot> operands, int bits) {
        Slot a = operands.getFirst();
        Slot b = operands.getLast();
        if (function == Primitive.SELECT) {
            return result.isFloat()
                    ? select(result.floats(), a.integers(), operands.get(1).floats(), b.floats())
                    : select(result.integers(), a.integers(), operands.get(1).integers(), b.integers());
        }
        if (!a.isFloat()) {
            return onIntegers(function, result.integers(), a.integers(), b.integers(), Long.SIZE - bits);
        }
        return function.isComparison()
                ? compare(function, result.integers(), a.floats(), b.floats())
                : onFloats(function, result.floats(), a.floats(), b.floats());
    }

    /** A step that casts as Java does, to a float or to an integer of 32 or 64 {@code bits}. */
    public static Runnable convert(Slot result, Slot source, int bits) {
        float[] floats = source.floats();
        long[] integers = source.integers();
        if (result.isFloat()) {
            float[] r = result.floats();
            return source.isFloat()
                    ? () -> source.copyTo(result)
                    : () -> {
                        for (int i = 0; i < r.length; i++) {
                            r[i] = (float) integers[i];
                        }
                    };
        }
        long[] r = result.integers();
        boolean narrow = bits == Integer.SIZE;
        return source.isFloat()
                ? () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = narrow ? (int) floats[i] : (long) floats[i];
                    }
                }
                : () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = narrow ? (int) integers[i] : integers[i];
                    }
                };
    }

    private static Runnable onFloats(Primitive function, float[] r, float[] a, float[] b) {
        return switch (function) {
            case ADD ->
                () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = a[i] + b[i];
                    }
                };
            case SUB ->
                () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = a[i] - b[i];
                    }
                };
            case MUL ->
                () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = a[i] * b[i];
                    }
                };
            case DIV ->
                () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = a[i] / b[i];
                    }
                };
            case MIN ->
                () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = Math.min(a[i], b[i]);
                    }
                };
            case MAX ->
                () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = Math.max(a[i], b[i]);
                    }
                };
            case NEG ->
                () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = -a[i];
                    }
                };
            default ->
                () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = function.apply(a[i], b[i]);
                    }
                };
        };
    }

    private static Runnable compare(Primitive function, long[] r, float[] a, float[] b) {
        return () -> {
            for (int i = 0; i < r.length; i++) {
                r[i] = (long) function.apply(a[i], b[i]);
            }
        };
    }

    /** Shifting out and back in the {@code spare} upper bits wraps a narrow result. */
    private static Runnable onIntegers(Primitive function, long[] r, long[] a, long[] b, int spare) {
        return switch (function) {
            case ADD ->
                () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = (a[i] + b[i]) << spare >> spare;
                    }
                };
            case MUL ->
                () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = (a[i] * b[i]) << spare >> spare;
                    }
                };
            case AND ->
                () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = a[i] & b[i];
                    }
                };
            case OR ->
                () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = a[i] | b[i];
                    }
                };
            case XOR ->
                () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = a[i] ^ b[i];
                    }
                };
            case LT ->
                () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = a[i] < b[i] ? 1 : 0;
                    }
                };
            // A GPU does not trap on a zero divisor, and padding supplies such divisors harmlessly.
            case DIV, REM ->
                () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = b[i] == 0 ? 0 : function.apply(a[i], b[i]) << spare >> spare;
                    }
                };
            default ->
                () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = function.apply(a[i], b[i]) << spare >> spare;
                    }
                };
        };
    }

    private static Runnable select(float[] r, long[] condition, float[] a, float[] b) {
        return () -> {
            for (int i = 0; i < r.length; i++) {
                r[i] = condition[i] != 0 ? a[i] : b[i];
            }
        };
    }

    private static Runnable select(long[] r, long[] condition, long[] a, long[] b) {
        return () -> {
            for (int i = 0; i < r.length; i++) {
                r[i] = condition[i] != 0 ? a[i] : b[i];
            }
        };
    }
}
