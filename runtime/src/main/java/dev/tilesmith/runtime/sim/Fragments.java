package dev.tilesmith.runtime.sim;

/**
 * Which element of a matrix is element {@code i} of a lane's fragment, as the PTX manual defines it. This shares
 * nothing with the compiler's layouts, so that a mistake there cannot cancel out. Element {@code i} of 16 bits lies in
 * register {@code i / 2}, the even ones in the low half.
 */
final class Fragments {
    private Fragments() {}

    /** A of {@code mma.m16n8k16}: 16 x 16, with eight elements a lane. */
    static int rowOfA(int lane, int i) {
        return i < 2 || (i >= 4 && i < 6) ? group(lane) : group(lane) + 8;
    }

    static int columnOfA(int lane, int i) {
        return inPair(lane, i) + (i < 4 ? 0 : 8);
    }

    /** B of {@code mma.m16n8k16}: 16 x 8, with four elements a lane. */
    static int rowOfB(int lane, int i) {
        return inPair(lane, i) + (i < 2 ? 0 : 8);
    }

    static int columnOfB(int lane) {
        return group(lane);
    }

    /** The accumulator of {@code mma.m16n8k16}: 16 x 8, with four F32 registers a lane. */
    static int rowOfC(int lane, int i) {
        return group(lane) + (i < 2 ? 0 : 8);
    }

    static int columnOfC(int lane, int i) {
        return inPair(lane, i);
    }

    /**
     * The 8 x 8 matrix of ldmatrix, stmatrix and movmatrix. Four consecutive lanes hold a row, or a column if it is
     * transposed.
     */
    static int row(int lane, int i, boolean transposed) {
        return transposed ? inPair(lane, i) : group(lane);
    }

    static int column(int lane, int i, boolean transposed) {
        return row(lane, i, !transposed);
    }

    /** The lane that gives ldmatrix or stmatrix the address of a row. */
    static int addressingLane(int matrix, int row) {
        return 8 * matrix + row;
    }

    /** The 16 bits of element {@code i}, from the register that holds it. */
    static short half(long word, int i) {
        return (short) (word >> (16 * (i & 1)));
    }

    static int word(int low, int high) {
        return (low & 0xffff) | (high << 16);
    }

    private static int group(int lane) {
        return lane >> 2;
    }

    private static int inPair(int lane, int i) {
        return lane % 4 * 2 + (i & 1);
    }
}
