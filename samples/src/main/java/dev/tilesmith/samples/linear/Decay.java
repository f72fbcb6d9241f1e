package dev.tilesmith.samples.linear;

import static dev.tilesmith.ir.DType.BF16;
import static dev.tilesmith.ir.DType.F32;

import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.ir.DType;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The gates of one side over one chunk. Tiles are [channels, steps].
 *
 * <p>A matrix product can carry the decay from step j to step i only as a factor on i times a factor on j. A
 * {@link Level} is a set of pairs (i, j) with such factors. One level serves all pairs if the chunk is tame. Otherwise
 * it takes five, whose factors never exceed the decay that they stand for.
 */
final class Decay {
    /** A chunk is tame if no running sum of its gates is larger: e^40 leaves BF16 room on both sides. */
    private static final int TAME = 40;

    /** Stands in for minus infinity, which a product with zero would turn into NaN. */
    static final int FLOOR = -10_000;

    private final KernelBuilder p;
    private final DType operands;

    private final List<Tile> gateTerms;
    private final Tile row, column;

    /** Decay from the start of the chunk to each reader, and from each writer to its end. */
    final Level edges;

    /** All pairs at once, as e^G on the reader and e^-G on the writer. */
    final Level direct;

    /**
     * Some pairs of steps, and the factors that make up the decay between them.
     *
     * @param pairs true at [reader's step, writer's step], whatever their order in time
     * @param readers by stream: q sees the gate of its own step, and a does not
     * @param operands a type with the range for tensors that have these factors
     */
    record Level(Tile pairs, List<Factor> readers, Factor writers, DType operands) {
        Factor of(Role role, int stream) {
            return role == Role.READER ? readers.get(stream) : writers;
        }
    }

    /** For each step, the exponential of a sum of gates times a sign: 1, -1 or 0. */
    final class Factor {
        /** True at [gate's step, step] for the gates in the sum. */
        private final Tile covers;

        private final int sign;

        private Factor(Tile covers, int sign) {
            this.covers = covers;
            this.sign = sign;
        }

        boolean isOne() {
            return sign == 0 || !exists();
        }

        Tile times(Tile tile) {
            return isOne() ? tile : tile.mul(sum().mul(sign).exp());
        }

        /**
         * Adds to the gates' gradient.
         *
         * @param product a tile that has this factor, times its own gradient
         * @param cancels whether much of it will cancel, so that it needs more digits
         */
        Tile backpropagate(Tile product, boolean cancels, Tile dGates) {
            if (isOne()) {
                return dGates;
            }
            Tile sum = dGates;
            for (Tile term : terms(product.mul(sign), operands == F32 ? 3 : cancels ? 2 : 1)) {
                sum = sum.mma(term, covers.to(BF16).transpose());
            }
            return sum;
        }

        private Tile sum() {
            Tile sum = p.zeros();
            for (Tile term : gateTerms.reversed()) {
                sum = sum.mma(term, covers.to(BF16));
            }
            return sum;
        }
    }

    /** Takes the natural logs of the decays, or null if there are none. */
    Decay(KernelBuilder p, int steps, DType operands, @Nullable Tile logs) {
        this.p = p;
        this.operands = operands;

        gateTerms =
                logs == null ? List.of() : terms(logs.max(FLOOR), logs.dtype() == BF16 ? 1 : operands == F32 ? 3 : 2);
        row = p.iota(steps).expand(1);
        column = p.iota(steps);
        List<Factor> readers = List.of(new Factor(row.le(column), 1), new Factor(row.lt(column), 1));
        edges = new Level(row.lt(0), readers, new Factor(row.gt(column), 1), operands);
        direct = new Level(
                row.ge(0), readers, new Factor(row.le(column), -1), exists() && operands == DType.F16 ? F32 : operands);
    }

    boolean exists() {
        return !gateTerms.isEmpty();
    }

    /** The decay over the whole chunk, as [channels, 1]. */
    Tile total() {
        Tile isLast = column.eq(column.size(0) - 1);
        return exists() ? isLast.select(direct.writers.sum(), 0).sumOver(1).exp() : p.full(1);
    }

    /** Whether a stream's reader sees a writer, at [reader's step, writer's step]. */
    Tile sees(int stream) {
        return stream == Side.MAIN ? row.ge(column) : row.gt(column);
    }

    /** The pairs that lie in the two halves of one aligned block of {@code 2 half} steps. */
    Tile across(Tile half) {
        return row.xor(column).and(half.neg()).eq(half);
    }

    Tile diagonal() {
        return row.eq(column);
    }

    /** Hands {@code body} levels that cover every pair once: {@link #direct} alone, if that is safe. */
    void forEachLevel(Consumer<Level> body) {
        forEachLevel(body, direct, () -> body.accept(diagonalLevel()));
    }

    /**
     * The same for the gates' gradient, in which the diagonal's terms cancel. At F32's accuracy they would drown a
     * strong gate's, so it then has a level to itself.
     */
    void forEachLevelOfGradient(Consumer<Level> body) {
        if (exists() && operands == F32) {
            forEachLevel(body, new Level(diagonal().not(), direct.readers, direct.writers, F32), () -> {});
            body.accept(diagonalLevel());
        } else {
            forEachLevel(body);
        }
    }

    private void forEachLevel(Consumer<Level> body, Level tame, Runnable afterSafeLevels) {
        if (!exists()) {
            body.accept(tame);
            return;
        }
        p.when(direct.writers.sum().abs().gt(TAME).any().not(), () -> body.accept(tame), () -> {
            forEachSafeLevel(body);
            afterSafeLevels.run();
        });
    }

    private void forEachSafeLevel(Consumer<Level> body) {
        int steps = column.size(0);
        Var halves = p.var(p.constant(steps / 2));
        p.loop(p.constant(Integer.numberOfTrailingZeros(steps)), _ -> {
            Tile half = halves.get();
            // A step in the later half of its block only reads here, and one in the earlier only
            // writes.
            Tile reads = column.and(half).gt(0), start = column.and(half.neg()), next = column.add(1);
            Tile from = reads.select(start, next), to = reads.select(next, start.add(half));
            Factor main = new Factor(row.ge(from).and(row.lt(to)), 1);
            Factor lowRank = new Factor(row.ge(start).and(row.lt(column)), 1);
            body.accept(new Level(across(half), List.of(main, lowRank), main, operands));
            halves.set(half.div(2));
        });
    }

    private Level diagonalLevel() {
        Factor one = new Factor(row.lt(0), 0);
        return new Level(diagonal(), List.of(one, one), one, operands);
    }

    /** BF16 tiles whose sum is a tile, to 8 bits each. */
    private static List<Tile> terms(Tile tile, int count) {
        Tile leading = tile.to(BF16);
        return count == 1
                ? List.of(leading)
                : Stream.concat(Stream.of(leading), terms(tile.sub(leading), count - 1).stream())
                        .toList();
    }
}
