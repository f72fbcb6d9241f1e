package dev.tilesmith.samples.linear;

import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Shared;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.ir.DType;
import dev.tilesmith.samples.linear.Decay.Level;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The gradients of one side of a chunk. States are [own channels, other channels], and the main reader carries the
 * scale.
 *
 * <p>Each tensor enters the results scaled at several levels: toward the state at the chunk's edges, and toward the
 * other steps within it. Every such use adds to the tensor's gradient and to the gates'.
 */
record ChunkGradients(KernelBuilder p, Chunk own, Chunk other, int streams, Tile scale, DType type) {
    /** The gradients of each role's tensors, by stream, of the gates, and of the state before the chunk. */
    record Result(BiFunction<Role, Integer, Tile> tensors, Tile gates, Tile dState) {}

    /** Takes the state across the chunk. */
    Tile advance(Tile state) {
        List<Shared> writers = other.publish(other.decay.edges, Role.WRITER);
        return advance(Role.WRITER, state.mul(other.publishTotal().get()), writers);
    }

    /** Takes the state before the chunk, and its gradient after the chunk. */
    Result differentiate(Tile state, Tile dState) {
        List<Shared> readers = other.publish(other.decay.edges, Role.READER),
                writers = other.publish(other.decay.edges, Role.WRITER);
        Supplier<Tile> otherDecay = other.publishTotal();
        Pairs pairs = other.pairs(() -> p.full(1));

        Tile faded = dState.mul(otherDecay.get());
        // What passes straight through the chunk meets every gate of it.
        Tile through = state.mul(faded).sumOver(1).mul(own.decay.total());
        Sums sums = new Sums(through.broadcast(state.size(0), Chunk.STEPS));
        sums.add(
                own.decay.edges,
                (role, stream) -> role == Role.READER
                        ? state.to(type).matmul(Chunk.read(readers.get(stream)).transpose())
                        : dState.to(type).matmul(Chunk.read(writers.get(stream)).transpose()));
        Tile dStateBefore = advance(Role.READER, faded, readers);

        own.decay.forEachLevelOfGradient(level -> sums.add(level, (role, stream) -> {
            Tile sum = p.zeros();
            for (int from = 0; from < streams; from++) {
                sum = sum.mma(scaled(level, role.opposite(), from), pairs.toward(role, stream, from, own.decay, level));
            }
            return sum;
        }));
        return new Result(
                (role, stream) -> withScale(role, stream, sums.of(role, stream).get()), sums.gates.get(), dStateBefore);
    }

    private final class Sums {
        final Var gates;
        private final List<Var> tensors;

        Sums(Tile dGates) {
            gates = p.var(dGates);
            tensors = Stream.generate(() -> p.var(p.zeros(dGates.size(0), Chunk.STEPS)))
                    .limit(2L * streams)
                    .toList();
        }

        Var of(Role role, int stream) {
            return tensors.get(role == Role.READER ? stream : streams + stream);
        }

        /** Adds the uses at one level, given the gradient of each scaled tensor. */
        void add(Level level, BiFunction<Role, Integer, Tile> dScaled) {
            for (Role role : Role.values()) {
                for (int stream = 0; stream < streams; stream++) {
                    Decay.Factor factor = level.of(role, stream);
                    Tile gradient = dScaled.apply(role, stream);
                    Var sum = of(role, stream);
                    sum.set(sum.get().add(factor.times(gradient)));
                    // With the operand as it was rounded, a pair's two terms cancel exactly where they
                    // should.
                    gates.set(factor.backpropagate(
                            scaled(level, role, stream).mul(gradient), level.equals(own.decay.direct), gates.get()));
                }
            }
        }
    }

    /** With the writers, the state after the chunk. With the readers, its gradient before it. */
    private Tile advance(Role role, Tile state, List<Shared> partners) {
        Tile sum = state.mul(own.decay.total());
        for (int stream = 0; stream < streams; stream++) {
            sum = sum.mma(scaled(own.decay.edges, role, stream), Chunk.read(partners.get(stream)));
        }
        return sum;
    }

    private Tile scaled(Level level, Role role, int stream) {
        return level.of(role, stream)
                .times(withScale(role, stream, own.raw(role, stream)))
                .to(level.operands());
    }

    private Tile withScale(Role role, int stream, Tile tile) {
        return role == Role.READER && stream == Side.MAIN ? tile.mul(scale) : tile;
    }
}
