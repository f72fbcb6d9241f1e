package dev.tilesmith.ir;

/**
 * An element-wise function. Operands share one type, apart from the condition of {@link #SELECT}, and arithmetic is
 * never 16-bit. Integers wrap, and divide as in Java. Booleans are 0 and 1.
 */
public enum Primitive {
    ADD,
    SUB,
    MUL,
    DIV,
    REM,
    /** NaN if either operand is. */
    MIN,
    /** NaN if either operand is. */
    MAX,
    NEG,
    ABS,
    /** On a GPU, good to about 1e-7 times the operand, and zero below 2^-126. */
    EXP,
    LOG,
    SQRT,
    TANH,
    /** On a GPU, one instruction with a relative error of 2^-11. */
    FAST_TANH,
    LT,
    LE,
    EQ,
    AND,
    OR,
    XOR,
    /** Of booleans alone. */
    NOT,
    /** By a distance below the type's width. */
    SHL,
    /** The same to the right, keeping the sign. */
    SHR,
    /** The second operand where the first is true, else the third. */
    SELECT;

    public boolean isComparison() {
        return this == LT || this == LE || this == EQ;
    }

    /** The function on floats, for any but {@link #SELECT}. One of a single operand ignores {@code b}. */
    public float apply(float a, float b) {
        return switch (this) {
            case ADD -> a + b;
            case SUB -> a - b;
            case MUL -> a * b;
            case DIV -> a / b;
            case MIN -> Math.min(a, b);
            case MAX -> Math.max(a, b);
            case NEG -> -a;
            case ABS -> Math.abs(a);
            case EXP -> (float) Math.exp(a);
            case LOG -> (float) Math.log(a);
            case SQRT -> (float) Math.sqrt(a);
            case TANH, FAST_TANH -> (float) Math.tanh(a);
            case LT -> a < b ? 1 : 0;
            case LE -> a <= b ? 1 : 0;
            case EQ -> a == b ? 1 : 0;
            case REM, AND, OR, XOR, NOT, SHL, SHR, SELECT -> throw new IllegalStateException(this + " takes no floats");
        };
    }

    /** The function on integers and booleans, likewise. The caller narrows a 32-bit result. */
    public long apply(long a, long b) {
        return switch (this) {
            case ADD -> a + b;
            case SUB -> a - b;
            case MUL -> a * b;
            case DIV -> a / b;
            case REM -> a % b;
            case MIN -> Math.min(a, b);
            case MAX -> Math.max(a, b);
            case NEG -> -a;
            case ABS -> Math.abs(a);
            case LT -> a < b ? 1 : 0;
            case LE -> a <= b ? 1 : 0;
            case EQ -> a == b ? 1 : 0;
            case AND -> a & b;
            case OR -> a | b;
            case XOR -> a ^ b;
            case NOT -> a ^ 1;
            case SHL -> a << b;
            case SHR -> a >> b;
            case EXP, LOG, SQRT, TANH, FAST_TANH, SELECT ->
                throw new IllegalStateException(this + " takes no integers");
        };
    }
}
