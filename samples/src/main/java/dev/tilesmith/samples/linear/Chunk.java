package dev.tilesmith.samples.linear;

import static dev.tilesmith.ir.DType.F32;

import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Shared;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.ir.DType;
import dev.tilesmith.samples.linear.Decay.Factor;
import dev.tilesmith.samples.linear.Decay.Level;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A few steps of one side, in shared memory. Its tiles are [channels, steps], and padding is zero. */
final class Chunk {
    /** The fewest steps that fill a tensor-core tile. */
    static final int STEPS = 16;

    final Decay decay;
    private final KernelBuilder p;
    private final Side side;
    private final DType type;
    private final Function<Tensor, Shared> views;
    private final int steps, channels;
    private final Map<List<Object>, Shared> published = new HashMap<>();

    /** Some steps of a side, fetched together. Tensors that nothing reads are not fetched. */
    record Staged(KernelBuilder p, Side side, DType type, int steps, int channels, Map<Tensor, Shared> tiles) {
        static Staged of(Head head, Side side, DType type, Span steps, Span channels) {
            Map<Tensor, Shared> tiles = new HashMap<>();
            Stream.of(side.readers(), side.writers(), side.gates())
                    .flatMap(List::stream)
                    .forEach(tensor -> tiles.put(tensor, tensor.stage(head.at(tensor, steps, channels))));
            return new Staged(head.p(), side, type, steps.size(), channels.size(), tiles);
        }

        Chunk whole() {
            return chunk(steps, p.constant(0));
        }

        Chunk chunk(int length, Tile number) {
            return new Chunk(
                    this,
                    length,
                    tensor -> Objects.requireNonNull(tiles.get(tensor)).part(0, length, number));
        }
    }

    private Chunk(Staged staged, int steps, Function<Tensor, Shared> views) {
        p = staged.p;
        side = staged.side;
        type = staged.type;
        channels = staged.channels;
        this.steps = steps;
        this.views = views;
        decay = new Decay(
                p,
                steps,
                type,
                side.gates().stream().map(this::load).reduce(Tile::add).orElse(null));
    }

    /** A tensor as it came. */
    Tile raw(Role role, int stream) {
        return load(side.tensors(role).get(stream));
    }

    /** A tensor times its factor at some level, as an operand. */
    Tile scaled(Level level, Role role, int stream) {
        return level.of(role, stream).times(raw(role, stream)).to(level.operands());
    }

    /** The same in shared memory, where every warp can have all of it. Load it with {@link #read}. */
    Shared publish(Level level, Role role, int stream) {
        Tensor tensor = side.tensors(role).get(stream);
        Factor factor = level.of(role, stream);
        // An F32 operand is worth a copy even so, as the compiler splits that just once for tensor cores.
        if (factor.isOne() && type != F32) {
            return views.apply(tensor);
        }
        return published.computeIfAbsent(
                factor.isOne() ? List.of(tensor) : List.of(tensor, factor, level.operands()), _ -> {
                    Shared copy = p.shared(tensor.name() + "_scaled", level.operands(), steps, channels);
                    copy.store(scaled(level, role, stream).transpose());
                    return copy;
                });
    }

    List<Shared> publish(Level level, Role role) {
        return IntStream.range(0, side.tensors(role).size())
                .mapToObj(stream -> publish(level, role, stream))
                .toList();
    }

    /** A published tensor, as [steps, channels]. */
    static Tile read(Shared published) {
        return published.load().padded(0);
    }

    /** Publishes the decay over the whole chunk, and returns what reads it as a row. */
    Supplier<Tile> publishTotal() {
        if (!decay.exists()) {
            return decay::total;
        }
        Shared total = p.shared("decay", F32, channels);
        total.store(decay.total());
        return total::load;
    }

    /**
     * For each reader and writer, their products over the channels, with the decay between their steps, times some
     * weights.
     */
    Pairs pairs(Supplier<Tile> weights) {
        int streams = side.streams();
        List<Var> products = Stream.generate(() -> p.var(p.zeros(steps, steps)))
                .limit((long) streams * streams)
                .toList();
        // Ahead of the test for tameness, so that its barrier serves these as well.
        Stream.of(Role.values()).forEach(role -> publish(decay.direct, role));
        decay.forEachLevel(level -> {
            List<Shared> readers = publish(level, Role.READER), writers = publish(level, Role.WRITER);
            for (int i = 0; i < products.size(); i++) {
                Tile product = read(readers.get(i / streams))
                        .matmul(read(writers.get(i % streams)).transpose())
                        .mul(weights.get());
                Var sum = products.get(i);
                sum.set(level.equals(decay.direct) ? product : level.pairs().select(product, sum.get()));
            }
        });
        List<Shared> matrices = new ArrayList<>();
        for (int i = 0; i < products.size(); i++) {
            matrices.add(p.shared("pairs", type, steps, steps));
            matrices.getLast()
                    .store(decay.sees(i / streams).select(products.get(i).get().to(type), 0));
        }
        return new Pairs(streams, matrices);
    }

    private Tile load(Tensor tensor) {
        Tile tile = views.apply(tensor).load().padded(0);
        return Side.isScalar(tensor) ? tile.broadcast(channels, steps) : tile.transpose();
    }
}
