package dev.tilesmith.runtime.host;

import java.util.Arrays;

/**
 * Room for the elements of a tile, or for one register of every thread. Floats of any width are held as {@code float};
 * integers and booleans as sign-extended {@code long}.
 */
public final class Slot {
    private final float[] floats;
    private final long[] integers;

    public Slot(boolean isFloat, int size) {
        floats = new float[isFloat ? size : 0];
        integers = new long[isFloat ? 0 : size];
    }

    public boolean isFloat() {
        return integers.length == 0;
    }

    public int size() {
        return floats.length + integers.length;
    }

    /** The elements themselves, or none if they are integers. */
    public float[] floats() {
        return floats;
    }

    /** The elements themselves, or none if they are floats. */
    public long[] integers() {
        return integers;
    }

    /** An integer, or the bits of a float. */
    public long bits(int index) {
        return isFloat() ? Float.floatToRawIntBits(floats[index]) : integers[index];
    }

    public void setBits(int index, long bits) {
        if (isFloat()) {
            floats[index] = Float.intBitsToFloat((int) bits);
        } else {
            integers[index] = bits;
        }
    }

    public Slot fill(long bits) {
        fill(0, size(), bits);
        return this;
    }

    public void fill(int start, int length, long bits) {
        if (isFloat()) {
            Arrays.fill(floats, start, start + length, Float.intBitsToFloat((int) bits));
        } else {
            Arrays.fill(integers, start, start + length, bits);
        }
    }

    public void copyTo(Slot target) {
        copyTo(0, target, 0, size());
    }

    public void copyTo(int start, Slot target, int targetStart, int length) {
        if (isFloat()) {
            System.arraycopy(floats, start, target.floats, targetStart, length);
        } else {
            System.arraycopy(integers, start, target.integers, targetStart, length);
        }
    }
}
