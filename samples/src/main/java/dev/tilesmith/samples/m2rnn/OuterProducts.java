package dev.tilesmith.samples.m2rnn;

import static dev.tilesmith.samples.m2rnn.M2rnnPass.BURST;
import static dev.tilesmith.samples.m2rnn.M2rnnPass.GROUP;

import dev.tilesmith.dsl.Shared;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.ir.DType;
import dev.tilesmith.samples.m2rnn.M2rnnPass.Block;
import java.util.function.BinaryOperator;

/** For each step of a chunk, the outer product of an input along the rows and one along the columns. */
final class OuterProducts {
    /** The least depth of a product on tensor cores. */
    private static final int DEPTH = 16;

    private final Block block;
    private final boolean onTensorCores;

    /** [steps, rows] and [steps, columns]. */
    private final Shared alongRows, alongColumns;

    OuterProducts(Block block, Tensor rows, Tensor columns, Span steps) {
        this.block = block;
        onTensorCores = rows.dtype() != DType.F32 && block.p.tunable("OUTER_MMA", 0, 1) == 1;
        alongRows = block.stage(rows, steps, block.rows);
        alongColumns = onTensorCores ? block.stage(columns, steps, block.columns) : block.widened(columns, steps);
    }

    /** What adds to a state the product for a step, given its number within the burst. */
    BinaryOperator<Tile> adder(Tile burst) {
        if (!onTensorCores) {
            return (sum, i) -> {
                Tile step = burst.mul(BURST).add(i);
                Tile column = block.asColumn(alongRows.at(step).load());
                return sum.add(column.mul(alongColumns.at(step).load().padded(0)));
            };
        }
        // A matrix product over the steps, with all but one masked out.
        Tile rows = deepened(alongRows, burst)
                .reshape(DEPTH, block.warps.down(), GROUP)
                .permute(1, 2, 0);
        Tile columns = deepened(alongColumns, burst);
        return (sum, i) -> {
            Tile isStep = block.p.iota(DEPTH).eq(i);
            return block.mma(sum, isStep.select(rows, 0), isStep.expand(1).select(columns, 0));
        };
    }

    private static Tile deepened(Shared vectors, Tile burst) {
        Tile tile = M2rnnPass.ofBurst(vectors, burst);
        return tile.expand(0).broadcast(DEPTH / BURST, BURST, tile.size(1)).reshape(DEPTH, tile.size(1));
    }
}
