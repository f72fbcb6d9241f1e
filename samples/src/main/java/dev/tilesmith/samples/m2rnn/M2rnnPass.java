package dev.tilesmith.samples.m2rnn;

import static dev.tilesmith.ir.DType.F32;

import dev.tilesmith.dsl.Coordinate;
import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.dsl.Sequences;
import dev.tilesmith.dsl.Sequences.Sequence;
import dev.tilesmith.dsl.Shared;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Tiling;
import dev.tilesmith.samples.common.Total;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * What both passes share. The rows of the state are independent, so a block takes some rows of one head through the
 * whole sequence. Its tiles have the shape [row groups, 16, V], and a group stays in the registers of one warp, or of a
 * few side by side where V is large.
 */
abstract class M2rnnPass extends Program {
    /** The rows of one tensor-core tile. */
    static final int GROUP = 16;

    /** Steps are unrolled this many at a time: one for each column of a tensor-core tile. */
    static final int BURST = 8;

    final Dim batch = dim("B"), time = dim("T"), keyWidth = fixed("K"), valueWidth = fixed("V", 128);
    final Dim qHeads = fixed("Hq"),
            kHeads = fixed("Hk"),
            vHeads = fixed("Hv"),
            wHeads = fixed("Hw"),
            fHeads = fixed("Hf");
    final Dim heads = grouped("H", qHeads, kHeads, vHeads, wHeads, fHeads);
    final Sequences sequences = sequences(batch, time);

    /** The steps between checkpoints: as many states as the backward pass can keep in shared memory. */
    final Dim chunk = Dim.of(2 * BURST).div(valueWidth.ceilDiv(64));

    final Tensor q = in("q", batch, time, qHeads, keyWidth);
    final Tensor k = in("k", batch, time, kHeads, keyWidth).typeOf(q);
    final Tensor v = in("v", batch, time, vHeads, valueWidth).typeOf(q);
    final Tensor w = in("w", wHeads, valueWidth, valueWidth).typeOf(q);
    final Tensor f = in("f", batch, time, fHeads).typeOf(q, F32);
    final Tensor h0 = in("h0", sequences.count(), heads, keyWidth, valueWidth)
            .typeOf(q, F32)
            .optional();

    M2rnnPass(String name, String description) {
        super(name, description);
        sizeClass("sequences", sequences.count());
        sizeClass("length", sequences.meanLength().min(Dim.of(256)));
    }

    @Override
    protected final List<Map.Entry<String, Object>> key() {
        return List.of(
                Map.entry("BLOCK_SIZE_K", Math.clamp(keyWidth.paddedSize(), 16, 64)),
                Map.entry("BLOCK_SIZE_V", Math.max(valueWidth.paddedSize(), 16)));
    }

    /** One burst of a chunk's vectors, as [steps, width]. */
    static Tile ofBurst(Shared vectors, Tile burst) {
        return vectors.part(0, BURST, burst).load().padded(0);
    }

    /** How many warps lie along the rows and the columns of a block's state. */
    record Warps(int down, int across) {}

    final Warps chooseWarps(PlanBuilder plan) {
        int groups = Math.ceilDiv(keyWidth.paddedSize(), GROUP), strips = Math.ceilDiv(valueWidth.paddedSize(), 16);
        if (strips <= 2) {
            // One warp has the registers for all of w, and a step needs no barrier. Fewer rows in a block
            // would gain little, and multiply the terms of o and dv.
            return new Warps(Math.min(groups, 4), plan.tunable("WARPS_V", 1, strips));
        }
        return new Warps(plan.tunable("WARPS_K", 1, Math.min(groups, 2)), plan.tunable("WARPS_V", strips, strips / 2));
    }

    /** How many blocks share the rows of one head. */
    final Dim rowBlocks(Warps warps) {
        return keyWidth.ceilDiv((long) GROUP * warps.down);
    }

    /** One block's share of the work. */
    final class Block {
        final KernelBuilder p;
        final Warps warps;
        final Span rows, columns;
        final Tile head;
        final Sequence sequence;
        final Tile weights;

        Block(KernelBuilder p, Warps warps) {
            this.p = p;
            this.warps = warps;
            int count = p.warps(warps.down * warps.across);
            int resident = valueWidth.size() <= 16 ? p.tunable("WARPS_PER_SM", 8, 16, 24, 32) : 8;
            p.residentBlocks(Math.max(1, resident / count));
            p.stages(q.dtype() == F32 && valueWidth.size() > 32 ? 1 : 2);
            rows = p.grid(keyWidth, GROUP * warps.down);
            columns = valueWidth.whole(16);
            head = p.grid(heads);
            sequence = sequences.get(p.grid(sequences.count()));
            weights = loadWeights();
        }

        Tile loadWeights() {
            return w.load(headOf(wHeads), columns, columns).padded(0);
        }

        Tiling chunks() {
            return sequence.time().tiles(chunk.size());
        }

        Tile checkpointOf(Span steps) {
            return sequences.slots(chunk).first(sequence).add(steps.index());
        }

        Tile bursts(Span steps) {
            return steps.length().add(BURST - 1).div(BURST);
        }

        /** A tile of [rows, V] as a state. */
        Tile grouped(Tile state) {
            return state.padded(0).to(F32).reshape(warps.down, GROUP, columns.size());
        }

        /** One step's vector along the rows. */
        Tile asColumn(Tile vector) {
            return vector.padded(0).reshape(warps.down, GROUP, 1);
        }

        Tile ungrouped(Tile state) {
            return state.reshape(rows.size(), columns.size());
        }

        Tile loadState(Tensor states) {
            return grouped(states.loadOrZeros(sequence.number(), head, rows, columns));
        }

        void storeState(Tensor states, Tile index, Tile state) {
            states.store(ungrouped(state), index, head, rows, columns);
        }

        /** A chunk of an input, as [steps, width]. */
        Shared stage(Tensor input, Span steps, Span width) {
            return input.stage(at(input, steps, width));
        }

        Tile load(Tensor input, Span steps, Span... width) {
            return input.load(at(input, steps, width));
        }

        /** Some steps of the head that this block uses of a tensor over time. */
        private Coordinate[] at(Tensor tensor, Span steps, Span... width) {
            return at(headOf(tensor.shape().get(2)), steps, width);
        }

        Coordinate[] at(Tile ownHead, Span steps, Span... width) {
            return Stream.concat(Stream.of(sequence.batch(), steps, ownHead), Stream.of(width))
                    .toArray(Coordinate[]::new);
        }

        /** A chunk of an input along the columns, in F32, which spares every step the conversion. */
        Shared widened(Tensor input, Span steps) {
            Shared staged = stage(input, steps, columns);
            return input.dtype() == F32 ? staged : widened(staged.load().padded(0));
        }

        private Shared widened(Tile tile) {
            Shared copy = p.shared(
                    "widened", F32, tile.shape().stream().mapToInt(size -> size).toArray());
            copy.store(tile.arrange(4));
            return copy;
        }

        /** {@code sum + state matrix}. */
        Tile mma(Tile sum, Tile state, Tile matrix) {
            return sum.mma(state.to(q.dtype()), matrix, warps.down, 1, warps.across);
        }

        /** For contracting each step of a burst over its rows. The result is [groups, V, BURST]. */
        StepProducts overRows(Shared vectors, Tile burst) {
            Tile tile = ofBurst(vectors, burst);
            return new StepProducts(
                    p,
                    warps.down,
                    columns.size(),
                    tile.reshape(BURST, warps.down, GROUP).permute(1, 2, 0));
        }

        /** Room for a chunk of those results, which {@link #storeSums} adds up. */
        Shared groupSums(Span steps) {
            return p.shared("group_sums", F32, steps.size(), warps.down, columns.size());
        }

        /** Stores this block's term of an output of [B, T, H, V] or [B, T, H]. */
        void storeSums(Total output, Shared sums, Span steps, Span... width) {
            p.loop(bursts(steps), burst -> {
                output.store(
                        sums.part(0, BURST, burst).load().arrange(2).sumOver(1),
                        rows.index(),
                        at(head, steps.part(BURST, burst), width));
            });
        }

        private Tile headOf(Dim ownHeads) {
            return head.div(heads.div(ownHeads).value());
        }

        /** The recurrence within one chunk. Past the end of the sequence, f is 1 and the state rests. */
        final class Recurrence {
            private final OuterProducts written;
            private final Shared forgets;

            Recurrence(Span steps) {
                written = new OuterProducts(Block.this, k, v, steps);
                forgets = widened(load(f, steps).padded(1));
            }

            /** The steps of a burst, by their number within it. */
            Function<Tile, Step> burst(Tile burst) {
                BinaryOperator<Tile> adder = written.adder(burst);
                return i -> new Step(
                        Block.this,
                        weights,
                        adder.apply(p.zeros(), i),
                        forgets.at(burst.mul(BURST).add(i)).load());
            }
        }
    }
}
