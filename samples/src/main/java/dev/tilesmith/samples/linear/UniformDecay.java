package dev.tilesmith.samples.linear;

import static dev.tilesmith.samples.linear.Side.MAIN;

import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Shared;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.ir.DType;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * A gate that is the same for all channels, over one chunk. It commutes with every product, so a sweep applies it to
 * results, and needs neither scaled copies of the keys nor levels.
 *
 * @param edges scales a tile of [channels, steps] by the decay between each step and the chunk's edge
 * @param total reads the decay over the whole chunk
 * @param between the decay at [reader's step, writer's step]
 */
record UniformDecay(BiFunction<Role, Tile, Tile> edges, Supplier<Tile> total, Tile between) {
    static UniformDecay none(KernelBuilder p) {
        return new UniformDecay((_, tile) -> tile, () -> p.full(1), p.full(1));
    }

    /** The warps share out the exponentials, and then read them from shared memory. */
    static UniformDecay of(KernelBuilder p, Tile logs, DType operands) {
        int steps = logs.size(0);
        Decay decay = new Decay(p, steps, operands, logs.broadcast(Chunk.STEPS, steps));
        Function<Role, Shared> publish = role -> {
            Shared factors = p.shared("factors", DType.F32, Chunk.STEPS, steps);
            factors.store(decay.edges.of(role, MAIN).times(p.full(1)));
            return factors.at(p.constant(0));
        };
        Shared readers = publish.apply(Role.READER), writers = publish.apply(Role.WRITER);
        // Row i has the gates up to step i, so its decay from a writer to the end is that to step i.
        Decay upTo = new Decay(p, steps, operands, decay.sees(MAIN).select(logs, 0));
        return new UniformDecay(
                (role, tile) -> tile.mul((role == Role.READER ? readers : writers).load()),
                () -> readers.at(p.constant(steps - 1)).load(),
                upTo.edges.of(Role.WRITER, MAIN).times(p.full(1)));
    }
}
