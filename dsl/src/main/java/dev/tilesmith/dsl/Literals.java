package dev.tilesmith.dsl;

import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.TileType;

/** Chooses a type for a Java number that meets a tile. */
final class Literals {
    /** From here on, a long may change on its way through a parameter of type double. */
    private static final double INEXACT = 0x1p53;

    private Literals() {}

    /** An integer if the tile and the number both are, and otherwise an F32. */
    static Tile operandWith(Tile tile, double number) {
        boolean whole = tile.dtype().isInteger() && number == Math.rint(number) && Math.abs(number) <= 0x1p63;
        if (whole && Math.abs(number) >= INEXACT) {
            throw new TraceException("the integer " + number + " may have lost its low bits;"
                    + " pass it as p.constant(long), or cast the tile with to(F32)");
        }
        DType integer = number == (int) number ? tile.dtype() : DType.I64;
        return Tile.of(TileType.scalar(whole ? integer : DType.F32), number);
    }

    /**
     * A number that stands in for some of a tile's elements. It takes their type, unless they are integers that cannot
     * hold it. For those, an infinity is the end of their range.
     */
    static Tile alternativeTo(Tile tile, double number) {
        return tile.dtype().isInteger() && !Double.isInfinite(number)
                ? operandWith(tile, number)
                : Tile.of(TileType.scalar(tile.dtype()), number);
    }
}
