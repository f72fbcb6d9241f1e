package dev.tilesmith.samples.linear;

import static dev.tilesmith.ir.DType.F32;
import static dev.tilesmith.ir.DType.I32;

import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Monoid;
import dev.tilesmith.dsl.Shared;
import dev.tilesmith.dsl.Tile;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * A gate that is the same for all channels, over one chunk. It commutes with every product, so it is applied to
 * results, and needs neither scaled copies of the keys nor levels. That lets a chunk be long.
 *
 * @param edges scales a tile of [channels, steps] by the decay between each step and the chunk's edge
 * @param total the decay over the whole chunk
 * @param between the decay at [reader's step, writer's step]; meaningless where the writer is the later
 */
record UniformDecay(BiFunction<Role, Tile, Tile> edges, Supplier<Tile> total, Supplier<Tile> between) {
    /** Multiples of one over this add up exactly in F32, even a chunk of gates at their floor. */
    private static final int GRAIN = 16;

    static UniformDecay none(KernelBuilder p) {
        return new UniformDecay((_, tile) -> tile, () -> p.full(1), () -> p.full(1));
    }

    /**
     * Exponents are differences of running sums. Each gate is cut into a coarse part, whose sums are exact, and a fine
     * one, whose sums stay small, so that a huge gate costs its neighbours no precision.
     */
    static UniformDecay of(KernelBuilder p, Tile logs) {
        int steps = logs.size(0);
        Tile gates = inOneWarp(logs).max(Decay.FLOOR);
        Tile whole = gates.mul(GRAIN).to(I32).to(F32).mul(1.0 / GRAIN);
        List<Monoid.Scan> scans = List.of(whole.sums(0), gates.sub(whole).sums(0));
        Function<Tile, Shared> publish = row -> {
            Shared copy = p.shared("decay", F32, steps);
            copy.store(row);
            return copy;
        };
        List<Shared> sums = scans.stream().map(s -> publish.apply(upTo(s))).toList();
        Shared readers = publish.apply(exp(scans, UniformDecay::upTo));
        Shared writers = publish.apply(exp(scans, s -> s.total().getFirst().sub(upTo(s))));
        return new UniformDecay(
                (role, tile) -> tile.mul((role == Role.READER ? readers : writers).load()),
                () -> readers.at(p.constant(steps - 1)).load(),
                () -> exp(sums, sum -> sum.load().expand(1).sub(sum.load())));
    }

    /** A value for each step, copied to every warp, so that its running sums need no barrier. */
    static Tile inOneWarp(Tile row) {
        return row.arrange(Math.ceilDiv(row.size(0), 32), 1);
    }

    private static Tile upTo(Monoid.Scan scan) {
        return scan.inclusive().getFirst();
    }

    private static <T> Tile exp(List<T> parts, Function<T, Tile> exponent) {
        return parts.stream().map(exponent).reduce(Tile::add).orElseThrow().exp();
    }
}
