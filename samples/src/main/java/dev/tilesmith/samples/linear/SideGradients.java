package dev.tilesmith.samples.linear;

import static dev.tilesmith.ir.DType.F32;

import dev.tilesmith.dsl.Coordinate;
import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.dsl.Shared;
import dev.tilesmith.dsl.Slots;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Tiling;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.ir.DType;
import dev.tilesmith.samples.common.Total;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * The gradients of one side's tensors and gates. They are sums over the other side's channels, so here a warp holds 16
 * of its own channels of the state, across those of the other side. A block takes one segment, last chunk first, from
 * the state's gradient that the sweep left there.
 */
final class SideGradients {
    /** As much of a row as fits registers and shared memory. Wider rows take several launches. */
    private static final int ROW_BYTES = 256;

    private final PlanBuilder plan;
    private final LinearBackward pass;
    private final Side own, other;
    private final Tensor dStates;
    private final DType type;
    private final int widest, channels, breadth, launches;

    /** A scalar gate's gradient is a sum over the blocks and launches too. */
    private final Optional<Total> scalarGate;

    SideGradients(PlanBuilder plan, LinearBackward pass, Side own, Side other, Tensor dStates) {
        this.plan = plan;
        this.pass = pass;
        this.own = own;
        this.other = other;
        this.dStates = dStates;
        type = pass.operands();
        int most = ROW_BYTES / type.bytes();
        widest = Math.max(own.channels(), other.channels());
        channels = Math.min(
                own.channels(), plan.tunable("SIDE_CHANNELS", Math.min(widest, most), Math.min(widest, most / 2)));
        breadth = Math.min(other.channels(), most);
        launches = Math.ceilDiv(other.width().size(), breadth);
        Dim terms = own.width().ceilDiv(channels).times(Dim.of(launches));
        scalarGate = own.gates().stream()
                .filter(Side::isScalar)
                .findFirst()
                .flatMap(pass::gradientOf)
                .map(dGate -> new Total(plan, dGate, F32, terms, 2, pass.heads));
    }

    void launch(String name) {
        for (int i = 0; i < launches; i++) {
            int index = i;
            plan.launch(launches == 1 ? name : name + "_" + index, p -> new Block(p, index).run());
        }
        scalarGate.ifPresent(Total::finish);
    }

    private final class Block {
        private final KernelBuilder p;
        private final int launch;
        private final Span rows, columns;
        private final Head head;
        private final Tiling stretches;
        private final Var dState;

        Block(KernelBuilder p, int launch) {
            this.p = p;
            this.launch = launch;
            p.warps(channels / 16);
            p.stages(2, 1);
            // Only one stream of narrow rows leaves registers to spare.
            p.residentBlocks(
                    own.streams() == 1 && widest <= 64 ? p.tunable("SIDE_RESIDENT", 2, 3) : channels <= 64 ? 2 : 1);
            rows = p.grid(own.width(), channels);
            columns = other.width().tiles(breadth).get(p.constant(launch));
            Slots segments = pass.sequences.slots(pass.segmentSteps);
            Tile index = p.grid(pass.heads), slot = p.grid(segments.count());
            head = pass.head(p, segments.owner(slot), index);
            Tile each = pass.segmentSteps.div(pass.checkpointSteps).value();
            Tile from = slot.sub(segments.first(head.sequence())).mul(each);
            stretches = head.time()
                    .tiles(pass.checkpointSteps.size())
                    .slice(from, each)
                    .lastToFirst();
            dState = p.var(p.zeros(rows.size(), columns.size()));
            // The sweep leaves nothing in a spare slot.
            p.when(stretches.count().gt(0), () -> dState.set(asState(dStates.load(snapshot(slot)))));
        }

        void run() {
            Tile firstCheckpoint = pass.sequences.slots(pass.checkpointSteps).first(head.sequence());
            p.pipelined(
                    stretches,
                    steps -> stretch(steps, pass.checkpoints.stage(snapshot(firstCheckpoint.add(steps.index())))));
        }

        /** The chunks that follow one checkpoint. Each finds its state by replaying those before it. */
        private void stretch(Span steps, Shared checkpoint) {
            Chunk.Staged ours = Chunk.Staged.of(head, own, type, steps, rows);
            Chunk.Staged theirs = Chunk.Staged.of(head, other, type, steps, columns);
            Function<Tile, ChunkGradients> chunk = at -> new ChunkGradients(
                    p, ours.chunk(Chunk.STEPS, at), theirs.chunk(Chunk.STEPS, at), own.streams(), pass.scale(), type);
            Tile count = steps.length().add(Chunk.STEPS - 1).div(Chunk.STEPS);
            p.loop(count, done -> {
                Tile number = count.sub(1).sub(done);
                Var state = p.var(asState(checkpoint.load()));
                p.loop(number, earlier -> state.set(chunk.apply(earlier).advance(state.get())));
                ChunkGradients.Result result = chunk.apply(number).differentiate(state.get(), dState.get());
                dState.set(result.dState());
                store(steps.part(Chunk.STEPS, number), result);
            });
        }

        private void store(Span steps, ChunkGradients.Result result) {
            Map<Tensor, Tile> gradients = new LinkedHashMap<>();
            BiConsumer<Tensor, Tile> add = (input, tile) ->
                    pass.gradientOf(input).ifPresent(target -> gradients.put(target, tile.transpose()));
            for (Role role : Role.values()) {
                for (int stream = 0; stream < own.streams(); stream++) {
                    add.accept(own.tensors(role).get(stream), result.tensors().apply(role, stream));
                }
            }
            for (Tensor gate : own.gates()) {
                if (Side.isScalar(gate)) {
                    Tile term = rows.index().mul(launches).add(launch);
                    scalarGate.orElseThrow().store(result.gates().sumOver(0), term, head.at(gate, steps, rows));
                } else {
                    add.accept(gate, result.gates());
                }
            }
            if (launch > 0) {
                // All loads precede the stores, so that they wait for memory together.
                gradients.replaceAll((target, tile) -> tile.add(target.load(head.at(target, steps, rows))));
            }
            gradients.forEach((target, tile) -> target.store(tile, head.at(target, steps, rows)));
        }

        private Coordinate[] snapshot(Tile slot) {
            return new Coordinate[] {slot, head.index(), ownsKeys() ? columns : rows, ownsKeys() ? rows : columns};
        }

        /** Snapshots are [values, keys]; a state here is [own, other]. */
        private Tile asState(Tile snapshot) {
            return (ownsKeys() ? snapshot.transpose() : snapshot).padded(0).to(F32);
        }

        private boolean ownsKeys() {
            return own.width().equals(pass.keyWidth);
        }
    }
}
