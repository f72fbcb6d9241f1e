package dev.tilesmith.runtime.random;

import dev.tilesmith.dsl.Tile;
import dev.tilesmith.ir.DType;
import java.util.function.UnaryOperator;

/**
 * A tile of whole numbers, none larger in magnitude than {@code bound}. While bounds stay below {@link #EXACT}, no sum
 * or product rounds, so all back ends must agree exactly in whatever order they work.
 */
record Term(Tile tile, double bound) {
    static final double EXACT = 1 << 22;

    /** Every type holds the numbers up to this. */
    static final int SMALL = 127;

    static Term unbounded(Tile tile) {
        return new Term(tile, Double.POSITIVE_INFINITY).within(SMALL);
    }

    /** This term or, if it may be too large, remainders that still depend on all its digits. */
    Term within(double limit) {
        if (bound <= limit) {
            return this;
        }
        int modulus = (int) Math.min(limit, SMALL);
        modulus += 1 - modulus % 2;
        Tile whole = tile.dtype().isFloat() ? tile.to(DType.I32) : tile;
        return new Term(whole.rem(modulus).to(tile.dtype()), modulus - 1);
    }

    /** After a step that only moves elements. */
    Term moved(UnaryOperator<Tile> step) {
        return new Term(step.apply(tile), bound);
    }

    Term to(DType type) {
        Term source = within(type == DType.F16 ? 60_000 : EXACT / 2);
        boolean rounds = type.bytes() == 2 && source.bound > SMALL;
        return new Term(source.tile.to(type), source.bound * (rounds ? 1.01 : 1));
    }

    /** Fit to be kept in a var or in shared memory. */
    Tile stored(DType type) {
        return within(SMALL).tile.padded(3).to(type);
    }
}
