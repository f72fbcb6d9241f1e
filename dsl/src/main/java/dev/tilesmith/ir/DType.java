package dev.tilesmith.ir;

import java.util.Locale;

/** The type of the elements of a tensor or tile. */
public enum DType {
    BF16(2),
    F16(2),
    F32(4),
    I32(4),
    I64(8),
    /** The result of a comparison. Tiles have it; tensors do not. */
    BOOL(1);

    private final int bytes;

    DType(int bytes) {
        this.bytes = bytes;
    }

    public int bytes() {
        return bytes;
    }

    public boolean isFloat() {
        return this == BF16 || this == F16 || this == F32;
    }

    public boolean isInteger() {
        return this == I32 || this == I64;
    }

    /** The storage bits of this floating-point type's nearest value, ties to even. */
    public int encode(float value) {
        int bits = Float.floatToRawIntBits(value);
        return switch (this) {
            case F32 -> bits;
            case F16 -> Float.floatToFloat16(value) & 0xffff;
            case BF16 -> Float.isNaN(value) ? 0x7fff : (bits + 0x7fff + (bits >>> 16 & 1)) >>> 16;
            case I32, I64, BOOL -> throw notFloat();
        };
    }

    /** The inverse of {@link #encode}. A 16-bit type reads only the low half of {@code bits}. */
    public float decode(int bits) {
        return switch (this) {
            case F32 -> Float.intBitsToFloat(bits);
            case F16 -> Float.float16ToFloat((short) bits);
            case BF16 -> Float.intBitsToFloat(bits << 16);
            case I32, I64, BOOL -> throw notFloat();
        };
    }

    /** This floating-point type's nearest value. */
    public float round(float value) {
        return decode(encode(value));
    }

    private IllegalStateException notFloat() {
        return new IllegalStateException(this + " is not a floating-point type");
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
