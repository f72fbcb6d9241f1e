package dev.tilesmith.codegen.lower;

import dev.tilesmith.codegen.layout.Blocked;
import dev.tilesmith.codegen.layout.Layout;
import dev.tilesmith.codegen.lower.SharedMemory.Place;
import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.codegen.thread.SharedAccess.Mode;
import dev.tilesmith.ir.Buffer;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.ir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Copies windows into shared memory, at once or ahead of the iteration that needs them. */
final class Staging {
    private static final int SMALLEST_ASYNC_BYTES = 4;

    /** How many iterations before its load a ragged tile is asked into the L2 cache. */
    private static final int WARM_AHEAD = 2;

    private final Emitter emit;
    private final GlobalMemory global;
    private final SharedMemory shared;
    private final int warps;

    Staging(Emitter emit, GlobalMemory global, SharedMemory shared, int warps) {
        this.emit = emit;
        this.global = global;
        this.shared = shared;
        this.warps = warps;
    }

    /** Lowers one iteration of a pipelined loop. */
    interface Body {
        /**
         * Emits the iteration.
         *
         * @param staged where its buffers are
         * @param fetch starts a later iteration's copies; to be run once
         */
        void lower(Operand index, Map<Buffer, Place> staged, Runnable fetch);
    }

    Place stageNow(Statement.Stage stage, Function<Value, Operand> scalars) {
        Place place = new Place(shared.allocate(stage.buffer(), 1), Operand.of(0));
        start(global.access(stage.source(), scalars), place, Operand.TRUE, Mode.WRITE)
                .run();
        emit.add(new Instruction.CommitCopies());
        emit.add(new Instruction.WaitCopies(0));
        shared.publish(List.of(place.storage()));
        return place;
    }

    /**
     * Fetches iterations ahead, into a ring with a slot for each stage. One barrier does two jobs: it publishes the
     * slot that has arrived, and frees the one that the last iteration read.
     *
     * @param scalarsAt the scalars of the loop's body, as they will be in some iteration
     * @param running the sums of products that run on into the next iteration
     * @param relayed whether other roles read the ring, and meet at that barrier
     */
    void pipeline(
            Statement.Loop loop,
            Operand count,
            Function<Operand, Function<Value, Operand>> scalarsAt,
            List<Operand.Register> running,
            boolean relayed,
            Body body) {
        int depth = loop.stages();
        Ring ring = new Ring(loop.staged(), depth, count, scalarsAt);
        // Running products and consumers still read the last iteration's slot, so the one before it is freed.
        boolean lags = relayed || !running.isEmpty();
        int ahead = depth - (lags ? 2 : 1);
        IntStream.range(0, ahead)
                .mapToObj(i -> ring.fetch(Operand.of(i), Operand.of(i), Mode.WRITE))
                .toList()
                .forEach(Runnable::run);
        Operand.Register lastRead = emit.register(Kind.I32);
        emit.add(new Instruction.Move(lastRead, Operand.of(depth - 1)));
        if (!running.isEmpty()) {
            // Otherwise the sums start on two paths, of which one skips the loop, and ptxas serialises.
            emit.add(new Instruction.FenceProducts(running, List.of()));
        }
        emit.loop(count, iteration -> {
            Operand last = emit.snapshot(lastRead);
            Operand slot = step(last, 1, depth - 1, 0);
            Operand spare = lags ? step(last, -1, 0, depth - 1) : last;
            emit.add(new Instruction.Move(lastRead, slot));
            emit.add(new Instruction.WaitCopies(ahead - 1));
            shared.publish(ring.storages);
            emit.add(relayed ? new Instruction.Handover() : new Instruction.Barrier(true));
            List<Runnable> finishes = new ArrayList<>();
            body.lower(iteration, ring.places(slot), () -> {
                finishes.add(ring.fetch(emit.plus(iteration, ahead), spare, Mode.PREFETCH));
                ring.warm(emit.plus(iteration, ahead + WARM_AHEAD));
            });
            finishes.forEach(Runnable::run);
        });
        if (!running.isEmpty()) {
            emit.add(new Instruction.WaitProducts(0, running, List.of()));
        }
        emit.add(new Instruction.WaitCopies(0));
        emit.add(new Instruction.Barrier(true));
    }

    /** A slot's neighbour in the ring, where {@code end} is followed by {@code start}. */
    private Operand step(Operand slot, int direction, int end, int start) {
        return emit.select(
                emit.apply(Primitive.EQ, slot, Operand.of(end)), Operand.of(start), emit.plus(slot, direction));
    }

    private final class Ring {
        private final List<Statement.Stage> stages;
        private final Operand count;
        private final Function<Operand, Function<Value, Operand>> scalarsAt;
        private final List<SharedMemory.Storage> storages;

        Ring(
                List<Statement.Stage> stages,
                int depth,
                Operand count,
                Function<Operand, Function<Value, Operand>> scalarsAt) {
            this.stages = stages;
            this.count = count;
            this.scalarsAt = scalarsAt;
            storages =
                    stages.stream().map(s -> shared.allocate(s.buffer(), depth)).toList();
        }

        /** Starts the copies of one iteration, and returns what finishes them. */
        Runnable fetch(Operand iteration, Operand slot, Mode mode) {
            Function<Value, Operand> scalars = scalarsAt.apply(iteration);
            Operand exists = emit.apply(Primitive.LT, iteration, count);
            List<Runnable> finishes = new ArrayList<>();
            for (int i = 0; i < stages.size(); i++) {
                emit.add(new Instruction.Source(stages.get(i).at()));
                finishes.add(start(
                        global.access(stages.get(i).source(), scalars),
                        new Place(storages.get(i), slot),
                        exists,
                        mode));
            }
            emit.add(new Instruction.CommitCopies());
            return () -> finishes.forEach(Runnable::run);
        }

        /** A load into a register has just one iteration to arrive, so a short one had better hit L2. */
        void warm(Operand iteration) {
            for (Statement.Stage stage : stages) {
                GlobalMemory.Access source = global.access(stage.source(), scalarsAt.apply(iteration));
                TileType type = stage.buffer().type();
                Layout layout = Blocked.consecutive(type.size(), 1, warps);
                if (!isAsync(source, type) && layout.registerCount() == 1) {
                    Operand wanted =
                            emit.and(emit.apply(Primitive.LT, iteration, count), emit.threadLacks(layout.copyMask()));
                    source.pieces(layout, 1, wanted)
                            .forEach(piece -> emit.add(new Instruction.Prefetch(piece.address(), piece.exists())));
                }
            }
        }

        Map<Buffer, Place> places(Operand slot) {
            return IntStream.range(0, stages.size())
                    .boxed()
                    .collect(Collectors.toMap(i -> stages.get(i).buffer(), i -> new Place(storages.get(i), slot)));
        }
    }

    private static boolean isAsync(GlobalMemory.Access source, TileType type) {
        return source.widest() * type.element().bytes() >= SMALLEST_ASYNC_BYTES;
    }

    /**
     * Starts a copy, and returns what finishes it. Rows too ragged for {@code cp.async} wait in registers until then.
     */
    private Runnable start(GlobalMemory.Access source, Place target, Operand exists, Mode mode) {
        int vector = source.widest();
        Layout layout = Blocked.consecutive(target.storage().type().size(), vector, warps);
        if (isAsync(source, target.storage().type())) {
            shared.copyAsync(target, layout, vector, source.pieces(layout, vector, exists), mode);
            return () -> {};
        }
        Held<Operand> tile = source.load(layout, emit.and(exists, emit.threadLacks(layout.copyMask())));
        return () -> shared.write(target, tile, mode);
    }
}
