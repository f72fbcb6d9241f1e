package dev.tilesmith.samples.linear;

import static dev.tilesmith.samples.linear.Side.LOW_RANK;
import static dev.tilesmith.samples.linear.Side.MAIN;

import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Shared;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.ir.DType;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes a transposed state, [values, keys], across one chunk. Each warp has some of its rows and needs nothing from the
 * others.
 *
 * @param output [values, steps]: o before its scale, or dv
 * @param solved for a low-rank operator, u or du
 * @param keyFade the decay over the whole chunk along the keys, as a row or a scalar
 * @param valueFade the rest of that decay, as a column or a scalar
 */
record ChunkStep(Tile state, Tile output, Optional<Tile> solved, Tile keyFade, Tile valueFade) {
    /**
     * Steps the state forwards if the readers read, and its gradient backwards if the writers do.
     *
     * @param input v or do, or null for zeros
     */
    static ChunkStep of(
            KernelBuilder p,
            Role reading,
            Chunk keys,
            Chunk values,
            UniformDecay uniform,
            Tile state,
            @Nullable Tile input,
            DType type) {
        Role writing = reading.opposite();
        List<Shared> reads = keys.publish(keys.decay.edges, reading), writes = keys.publish(keys.decay.edges, writing);
        Supplier<Tile> keyDecay = keys.publishTotal();
        Pairs pairs = keys.pairs(uniform.between());

        // Both reads come first, which frees the registers of the rounded state.
        List<Tile> fromState = reads.stream()
                .map(read -> state.to(type).matmul(Chunk.read(read).transpose()))
                .toList();

        Tile keyFade = keyDecay.get(),
                valueFade = values.decay.total().mul(uniform.total().get());
        Tile end = state.mul(keyFade.mul(valueFade));
        if (input != null) {
            Tile written = values.decay
                    .edges
                    .of(writing, MAIN)
                    .times(uniform.edges().apply(writing, input))
                    .to(type);
            end = end.mma(written, Chunk.read(writes.get(MAIN)));
        }
        Tile output = values.decay.edges.of(reading, MAIN).times(uniform.edges().apply(reading, fromState.get(MAIN)));
        if (input != null) {
            output = withinChunk(p, reading, values.decay, pairs, input, output);
        }
        if (pairs.streams() == 1) {
            return new ChunkStep(end, output, Optional.empty(), keyFade, valueFade);
        }

        Tile seen = fromState.get(LOW_RANK);
        if (input != null) {
            seen = seen.mma(input, pairs.toward(reading, LOW_RANK, MAIN));
        }
        Tile feedback = pairs.toward(reading, LOW_RANK, LOW_RANK);
        Tile solved = seen.to(type)
                .matmul(p.ahead(inverse(p, keys.decay, feedback.transpose())).transpose())
                .to(type);
        return new ChunkStep(
                end.mma(solved, Chunk.read(writes.get(LOW_RANK))),
                output.mma(solved, pairs.toward(reading, MAIN, LOW_RANK)),
                Optional.of(solved),
                keyFade,
                valueFade);
    }

    /** Adds what the input gives to the outputs of its own chunk. */
    private static Tile withinChunk(KernelBuilder p, Role reading, Decay decay, Pairs pairs, Tile input, Tile output) {
        if (!decay.exists()) {
            return output.mma(input, pairs.toward(reading, MAIN, MAIN));
        }
        Var sum = p.var(output);
        decay.forEachLevel(level -> {
            Tile scaled = level.of(reading.opposite(), MAIN).times(input).to(level.operands());
            Tile mixed = scaled.matmul(pairs.toward(reading, MAIN, MAIN, decay, level));
            sum.set(sum.get().add(level.of(reading, MAIN).times(mixed)));
        });
        return sum.get();
    }

    /**
     * The inverse of {@code I - a}, for a strictly triangular {@code a}, by block substitution: the inverses of two
     * neighbouring diagonal blocks give that of the block twice their size. Unlike a power series, it forms nothing
     * larger than its result. Every warp computes its own copy.
     */
    private static Tile inverse(KernelBuilder p, Decay decay, Tile a) {
        DType type = a.dtype();
        Tile inverse = decay.across(p.constant(1))
                .select(a.to(DType.F32), decay.diagonal().to(DType.F32));
        for (int half = 2; half < a.size(0); half *= 2) {
            Tile known = inverse.to(type);
            Tile joined = known.matmul(a, 1, 1).to(type).matmul(known, 1, 1);
            inverse = decay.across(p.constant(half)).select(joined, inverse);
        }
        return inverse.to(type);
    }
}
