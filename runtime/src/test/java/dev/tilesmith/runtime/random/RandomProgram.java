package dev.tilesmith.runtime.random;

import static dev.tilesmith.ir.DType.BF16;
import static dev.tilesmith.ir.DType.F16;
import static dev.tilesmith.ir.DType.F32;
import static dev.tilesmith.ir.DType.I32;
import static dev.tilesmith.ir.DType.I64;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.Kernel;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Scalar;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Binding;
import dev.tilesmith.plan.Launch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The kernel that a seed stands for, and the tensors to run it on. */
final class RandomProgram extends Kernel {
    static final int MOST_ITERATIONS = 6;
    static final Map<String, Float> SCALARS = Map.of("scalar", -3f);

    /**
     * A tensor with the axes block, iteration and those of a tile.
     *
     * @param special whether it takes infinities, NaNs and signed zeros
     */
    record Output(Tensor tensor, int[] tile, boolean inPlace, boolean special) {}

    final long seed;

    /** Whether it stores {@link LargeProducts} of its first input. */
    final boolean large;

    /** Whether it asks for producers, and leans toward loops that they can share. */
    final boolean relayed;

    final Scalar scalar = scalar("scalar");
    final Dim blocks;

    /** The tensors that it only reads. They share their three axes. */
    final List<Tensor> inputs = new ArrayList<>();

    final List<Output> outputs = new ArrayList<>();

    /** A tensor with the axes of the inputs, which all blocks change by atomics. */
    final Tensor tally;

    private final Dice dice;
    private final Map<Dim, Long> sizes = new HashMap<>();
    private final Map<String, Data> data = new LinkedHashMap<>();

    RandomProgram(long seed) {
        super("random" + seed, "a random program");
        this.seed = seed;
        large = seed % 5 == 4;
        relayed = seed % 5 == 3 || seed % 15 == 9;
        dice = new Dice(seed);
        blocks = dimension(dice.between(1, 3));
        Dim[] axes = {
            dimension(dice.between(2, 4)),
            dimension(dice.oneIn(2) ? dice.of(32, 64) : dice.between(17, 70)),
            dimension(dice.oneIn(3) ? dice.between(17, 70) : dice.of(24, 36, 64, 64, 72, 128))
        };
        for (int i = 0; i < 3; i++) {
            inputs.add(fill(in("x" + i, axes), large && i == 0 ? dice.of(BF16, F16) : type(dice)));
        }
        Dim iterations = dimension(MOST_ITERATIONS);
        for (int i = dice.between(1, large ? 2 : 3); i > 0; i--) {
            int[] tile = large ? largeShape() : tileShape(dice);
            List<Dim> shape = new ArrayList<>(List.of(blocks, iterations));
            for (int size : tile) {
                shape.add(dimension(dice.oneIn(3) ? Math.max(1, size + dice.of(-8, -3, -1, 1, 8)) : size));
            }
            boolean inPlace = dice.oneIn(8);
            Dim[] dims = shape.toArray(Dim[]::new);
            Tensor tensor = fill(inPlace ? inOut("y" + i, dims) : out("y" + i, dims));
            outputs.add(new Output(tensor, tile, inPlace, dice.oneIn(8)));
        }
        tally = fill(inOut("tally", axes), dice.of(F32, I32, I64));
    }

    static DType type(Dice dice) {
        return dice.of(BF16, BF16, F16, F32, F32, F32, I32, I64);
    }

    /** Half of all shapes suit a matrix product. */
    static int[] tileShape(Dice dice) {
        if (dice.oneIn(40)) {
            return new int[] {128, 64 * dice.power(2)};
        }
        if (dice.oneIn(2)) {
            return dice.shape(dice.between(1, 3), dice.oneIn(3) ? dice.power(64) : 64 * dice.power(32));
        }
        return dice.oneIn(3)
                ? new int[] {dice.power(4), 16 * dice.power(2), 8 * dice.power(4)}
                : new int[] {16 * dice.power(4), 8 * dice.power(8)};
    }

    private int[] largeShape() {
        int[] pieces = dice.shape(2, dice.of(1, 2, 4, 4));
        return new int[] {LargeProducts.SIDE * pieces[0], LargeProducts.SIDE * pieces[1] / dice.of(1, 1, 1, 2, 4)};
    }

    @Override
    protected void body(KernelBuilder p) {
        new Generator(this, p, new Dice(~seed)).storeAll();
    }

    /** A fresh copy of every tensor, by name. */
    Map<String, Data> data() {
        Map<String, Data> copies = new LinkedHashMap<>();
        data.forEach((name, tensor) -> copies.put(name, tensor.copy()));
        return copies;
    }

    Binding binding() {
        Map<String, Binding.Given> given = new HashMap<>();
        data.forEach((name, tensor) -> given.put(name, Binding.Given.of(tensor.type(), tensor.shape())));
        return Binding.of(signature(), given, Set.copyOf(SCALARS.keySet()), false);
    }

    Launch launch() {
        return trace(binding().specialization(), Map.of()).launches().getFirst();
    }

    private Dim dimension(long size) {
        String name = "D" + sizes.size();
        Dim dim = dice.oneIn(2) ? dim(name) : fixed(name);
        sizes.put(dim, size);
        return dim;
    }

    private Tensor fill(Tensor tensor) {
        return fill(tensor, type(dice));
    }

    private Tensor fill(Tensor tensor, DType type) {
        long[] shape = tensor.shape().stream().mapToLong(sizes::get).toArray();
        data.put(tensor.name(), Data.random(dice, type, shape));
        return tensor.type(type);
    }
}
