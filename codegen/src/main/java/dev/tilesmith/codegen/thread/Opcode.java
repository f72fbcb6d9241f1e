package dev.tilesmith.codegen.thread;

/** The scalar operations that the tile IR's primitives lack. */
public enum Opcode {
    THREAD_INDEX,
    BLOCK_INDEX,

    SHIFT_LEFT,
    /** Shifts zeros in. */
    SHIFT_RIGHT,
    /** Between I32, I64 and F32, as Java casts. */
    CONVERT,
    /** Between I32 and F32, keeping the bits. */
    BITCAST,
    /** An I64 address, plus an I32 count times an I64 stride. */
    ADVANCE,
    /** The low halves of two words: the first's stays low, the second's goes high. */
    PACK,
    /** Two F32 values, rounded to nearest: the first low, the second high. */
    PACK_BF16,
    PACK_F16,
    /** The F32 value of the F16 in a word's low half. */
    UNPACK_F16
}
