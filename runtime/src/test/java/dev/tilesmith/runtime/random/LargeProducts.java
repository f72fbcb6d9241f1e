package dev.tilesmith.runtime.random;

import static dev.tilesmith.ir.DType.F32;
import static dev.tilesmith.runtime.random.Term.SMALL;

import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Shared;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;
import java.util.function.Function;

/** Random products of tiles in shared memory, most of which are large enough for wgmma. */
final class LargeProducts {
    static final int SIDE = 64;

    private final KernelBuilder p;
    private final Dice dice;
    private final Places places;
    private final Tensor input;
    private final Function<int[], Term> terms;

    /** Takes an input of a 16-bit type, and a source of other terms by their shape. */
    LargeProducts(KernelBuilder p, Dice dice, Places places, Tensor input, Function<int[], Term> terms) {
        this.p = p;
        this.dice = dice;
        this.places = places;
        this.input = input;
        this.terms = terms;
    }

    Term product(int[] shape) {
        int depth = dice.of(16, 32, SIDE, SIDE, SIDE, 2 * SIDE);
        int[] left = {shape[0], depth}, right = {depth, shape[1]};
        Tile start = dice.oneIn(2) ? p.zeros(shape) : small(shape).to(F32);
        double most = (double) SMALL * Data.BOUND * depth;
        if (places.loopDepth() > 0 || dice.oneIn(2)) {
            Tile b = operand(right);
            Tile first = start.mma(dice.oneIn(2) ? small(left) : operand(left), b);
            // A second product starts while the first is in flight.
            return dice.oneIn(3)
                    ? new Term(operand(left).matmul(operand(right)).add(first), SMALL + 2 * most)
                    : new Term(first, SMALL + most);
        }
        Var sum = p.var(start);
        Tile fixed = dice.oneIn(4) ? operand(left) : null;
        places.loop(() -> sum.set(sum.get().mma(fixed == null ? operand(left) : fixed, operand(right))));
        return new Term(sum.get(), SMALL + most * RandomProgram.MOST_ITERATIONS);
    }

    private Tile small(int[] shape) {
        return terms.apply(shape).stored(input.dtype());
    }

    private Tile operand(int[] shape) {
        return dice.oneIn(2) ? read(new int[] {shape[1], shape[0]}).transpose() : read(shape);
    }

    /** Part of a staged or stored tile. A stored one is sometimes overwritten once it is read. */
    private Tile read(int[] shape) {
        boolean roomy = shape[0] * shape[1] == SIDE * SIDE && places.loopDepth() == 0;
        int[] whole = roomy ? places.enlarged(shape) : shape;
        if (!dice.oneIn(4)) {
            return places.view(places.stage(input, whole), whole, shape).load().padded(0);
        }
        Shared buffer = p.shared("operand", input.dtype(), whole);
        buffer.store(places.stage(input, whole).load().padded(1));
        Tile tile = places.view(buffer, whole, shape).load();
        if (dice.oneIn(4)) {
            buffer.store(p.full(5));
        }
        return tile;
    }
}
