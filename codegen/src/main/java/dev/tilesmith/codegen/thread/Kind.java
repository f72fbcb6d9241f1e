package dev.tilesmith.codegen.thread;

import dev.tilesmith.ir.DType;

/** What a register holds. A 16-bit float lies in the low half of an I32, and a pair in both halves. */
public enum Kind {
    PREDICATE,
    I32,
    I64,
    F32;

    public static Kind of(DType type) {
        return switch (type) {
            case BOOL -> PREDICATE;
            case BF16, F16, I32 -> I32;
            case I64 -> I64;
            case F32 -> F32;
        };
    }
}
