package dev.tilesmith.samples.m2rnn;

import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Tile;

/**
 * One matrix-vector product for each step of a burst, on tensor cores. Each step's matrix meets the vectors of all
 * steps, and only its own column is kept.
 */
final class StepProducts {
    private final Tile vectors;
    private final Tile column;
    private Tile products;

    /** Takes the steps' vectors as columns. */
    StepProducts(KernelBuilder p, Tile vectors) {
        this.vectors = vectors;
        column = p.iota(vectors.size(-1));
        products = p.zeros();
    }

    void add(int step, Tile matrix) {
        products = column.eq(step).select(matrix.matmul(vectors), products);
    }

    /** The products, as [steps, groups, rows]. */
    Tile byStep() {
        return products.permute(2, 0, 1);
    }
}
