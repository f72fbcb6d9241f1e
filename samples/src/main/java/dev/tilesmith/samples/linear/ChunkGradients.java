package dev.tilesmith.samples.linear;

import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Shared;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.ir.DType;
import dev.tilesmith.samples.linear.Decay.Level;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The gradients of one side of a chunk. States are [own channels, other channels], and the main
 * reader carries the scale.
 *
 * <p>Each tensor enters the results scaled at several levels: toward the state at the chunk's
 * edges, and toward the other steps within it. Every such use adds to the tensor's gradient and to
 * the gates'.
 */
record ChunkGradients(
    KernelBuilder p, Chunk own, Chunk other, int streams, Tile scale, DType type) {
  /**
   * The gradients of each role's tensors, by stream, of the gates, and of the state before the
   * chunk.
   */
  record Result(Map<Role, List<Tile>> tensors, Tile gates, Tile dState) {}

  /**
   * With the writers, the state after the chunk. With the readers, its gradient before the chunk.
   */
  Tile advance(Role role, Tile state) {
    List<Shared> partners = other.publish(other.decay.edges, role);
    return advance(role, state.mul(other.publishTotal().get()), partners);
  }

  /** Takes the state before the chunk, and its gradient after the chunk. */
  Result differentiate(Tile state, Tile dState) {
    Map<Role, List<Shared>> partners = byRole(role -> other.publish(other.decay.edges, role));
    Supplier<Tile> otherDecay = other.publishTotal();
    Pairs pairs = other.pairs(p.full(1));

    Tile faded = dState.mul(otherDecay.get());
    // What passes straight through the chunk meets every gate of it.
    Tile through = state.mul(faded).sumOver(1).mul(own.decay.total());
    Sums sums = new Sums(through.broadcast(state.size(0), Chunk.STEPS));
    sums.add(
        own.decay.edges,
        (role, stream) ->
            (role == Role.READER ? state : dState)
                .to(type)
                .matmul(Chunk.read(partners.get(role).get(stream)).transpose()));
    Tile dStateBefore = advance(Role.READER, faded, partners.get(Role.READER));

    own.decay.forEachLevel(
        level ->
            sums.add(
                level,
                (role, stream) -> {
                  Tile sum = p.zeros();
                  for (int from = 0; from < streams; from++) {
                    sum =
                        sum.mma(
                            scaled(level, role.opposite(), from),
                            pairs.toward(role, stream, from, own.decay, level));
                  }
                  return sum;
                }));
    return new Result(
        byRole(
            role ->
                perStream(
                    stream -> withScale(role, stream, sums.tensors.get(role).get(stream).get()))),
        sums.gates.get(),
        dStateBefore);
  }

  private final class Sums {
    final Map<Role, List<Var>> tensors;
    final Var gates;

    Sums(Tile dGates) {
      tensors = byRole(_ -> perStream(_ -> p.var(p.zeros(dGates.size(0), Chunk.STEPS))));
      gates = p.var(dGates);
    }

    /** Adds the uses at one level, given the gradient of each scaled tensor. */
    void add(Level level, BiFunction<Role, Integer, Tile> dScaled) {
      for (Role role : Role.values()) {
        for (int stream = 0; stream < streams; stream++) {
          Decay.Factor factor = level.of(role, stream);
          Tile gradient = dScaled.apply(role, stream);
          Var sum = tensors.get(role).get(stream);
          sum.set(sum.get().add(factor.times(gradient)));
          // With the operand as it was rounded, a pair's two terms cancel exactly where they
          // should.
          gates.set(
              factor.backpropagate(
                  scaled(level, role, stream).mul(gradient),
                  level.equals(own.decay.direct),
                  gates.get()));
        }
      }
    }
  }

  private Tile advance(Role role, Tile state, List<Shared> partners) {
    Tile sum = state.mul(own.decay.total());
    for (int stream = 0; stream < streams; stream++) {
      sum = sum.mma(scaled(own.decay.edges, role, stream), Chunk.read(partners.get(stream)));
    }
    return sum;
  }

  private Tile scaled(Level level, Role role, int stream) {
    return level.of(role, stream).times(withScale(role, stream, own.raw(role, stream))).to(type);
  }

  private Tile withScale(Role role, int stream, Tile tile) {
    return role == Role.READER && stream == Side.MAIN ? tile.mul(scale) : tile;
  }

  private <T> List<T> perStream(IntFunction<T> item) {
    return IntStream.range(0, streams).mapToObj(item).toList();
  }

  private static <T> Map<Role, T> byRole(Function<Role, T> item) {
    Map<Role, T> items = new EnumMap<>(Role.class);
    Stream.of(Role.values()).forEach(role -> items.put(role, item.apply(role)));
    return items;
  }
}
