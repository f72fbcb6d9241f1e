package dev.tilesmith.samples.m2rnn;

import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;

/**
 * One matrix-vector product for each step of a burst, on tensor cores. Each step's matrix meets the vectors of all
 * steps, and only its own column is kept.
 */
final class StepProducts {
    private final Tile vectors;
    private final Tile column;
    private final Var products;

    /** For matrices with some groups of rows. Takes the steps' vectors as columns. */
    StepProducts(KernelBuilder p, int groups, int rows, Tile vectors) {
        this.vectors = vectors;
        column = p.iota(vectors.size(-1));
        products = p.var(p.zeros(groups, rows, vectors.size(-1)));
    }

    void add(Tile step, Tile matrix) {
        products.set(column.eq(step).select(matrix.matmul(vectors), products.get()));
    }

    /** The products, as [steps, groups, rows]. */
    Tile byStep() {
        return products.get().permute(2, 0, 1);
    }
}
