package dev.tilesmith.codegen;

import static dev.tilesmith.ir.DType.F32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.ThreadKernel;
import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.Kernel;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Shared;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.plan.Addressing;
import dev.tilesmith.plan.Specialization;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What small kernels cost in barriers and shared memory. The simulator's tests show that they are right. */
class CompilerTest {
    private static final int SIZE = 32, TILE_BYTES = SIZE * SIZE * Float.BYTES;
    private static final Instruction BLOCK = new Instruction.Barrier(true), WARP = new Instruction.Barrier(false);

    /** A kernel of four warps whose body is a lambda over these fields. */
    private static final class Draft extends Kernel {
        final Dim m = dim("M"), n = dim("N");
        final Tensor x = in("x", m, n), y = out("y", m, n);
        private final Consumer<Draft> body;
        KernelBuilder p;
        Span rows;
        Span columns;

        Draft(Consumer<Draft> body) {
            super("draft", "a test's kernel");
            this.body = body;
        }

        @Override
        protected void body(KernelBuilder builder) {
            p = builder;
            rows = p.grid(m, SIZE);
            columns = p.grid(n, SIZE);
            body.accept(this);
        }

        /** A tile of which each warp holds eight rows. */
        Tile load() {
            return x.load(rows, columns).padded(0).arrange(4, 4, 1);
        }

        Tile throughShared(String name, Tile tile) {
            Shared shared = p.shared(name, F32, SIZE, SIZE);
            shared.store(tile);
            return shared.load();
        }

        void store(Tile tile) {
            y.store(tile, rows, columns);
        }
    }

    private static ThreadKernel lower(Consumer<Draft> body) {
        Specialization types = new Specialization(Map.of(), Map.of("x", F32, "y", F32), Set.of());
        return Compiler.lower(
                new Draft(body).trace(types, Map.of()).launches().getFirst(),
                Map.of("x", new Addressing(4), "y", new Addressing(4)),
                Target.SM_80);
    }

    private static List<Instruction> barriers(Consumer<Draft> body) {
        return Instruction.flatten(lower(body).body()).stream()
                .filter(Instruction.Barrier.class::isInstance)
                .toList();
    }

    @Test
    void anExchangeWithinEachWarpStopsNoOtherWarp() {
        assertThat(barriers(d -> d.store(d.throughShared("a", d.load()).arrange(1, 4, 1))))
                .containsOnly(WARP);
    }

    @Test
    void anExchangeAcrossWarpsStopsTheBlock() {
        assertThat(barriers(
                        d -> d.store(d.throughShared("a", d.load()).transpose().arrange(4, 4, 1))))
                .containsExactly(BLOCK);
    }

    @Test
    void aLoopAlsoKeepsTheNextStoreFromTheLastLoad() {
        assertThat(barriers(d -> {
                    Var tile = d.p.var(d.load());
                    d.p.loop(
                            d.m.value(),
                            _ -> tile.set(
                                    d.throughShared("a", tile.get()).transpose().arrange(4, 4, 1)));
                    d.store(tile.get());
                }))
                .containsExactly(BLOCK, BLOCK);
    }

    @Test
    void tilesShareMemoryOnlyIfTheirLivesAreApart() {
        ThreadKernel apart = lower(d -> d.store(d.throughShared("b", d.throughShared("a", d.load()))));
        ThreadKernel together = lower(d -> {
            Shared kept = d.p.shared("a", F32, SIZE, SIZE);
            kept.store(d.load());
            d.store(d.throughShared("b", d.load()).add(kept.load()));
        });
        assertThat(apart.sharedBytes()).isEqualTo(TILE_BYTES);
        assertThat(together.sharedBytes()).isEqualTo(2 * TILE_BYTES);
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3, 5})
    void stagesSetTheSlotsAndTheCopiesInFlight(int stages) {
        ThreadKernel kernel = lower(d -> {
            d.p.stages(stages);
            d.p.pipelined(d.n.tiles(SIZE), span -> d.y.store(d.x.load(d.rows, span), d.rows, span));
        });
        assertThat(kernel.sharedBytes()).isEqualTo(stages * TILE_BYTES);
        assertThat(kernel.body())
                .filteredOn(Instruction.CommitCopies.class::isInstance)
                .hasSize(stages - 1);
        assertThat(Instruction.flatten(kernel.body())).contains(new Instruction.WaitCopies(stages - 2));
    }

    @Test
    void updatingEachElementOnceNeedsNoBarrier() {
        assertThat(barriers(d -> d.p.loop(
                        d.n.tiles(SIZE),
                        span -> d.y.store(d.y.load(d.rows, span).add(1), d.rows, span))))
                .isEmpty();
    }

    @Test
    void aStoreThatTheNextIterationMayLoadLiesBetweenBarriers() {
        assertThat(barriers(d -> d.p.loop(
                        d.n.tiles(SIZE), span -> d.y.store(d.y.load(d.rows, span.shift(-SIZE)), d.rows, span))))
                .containsExactly(BLOCK, BLOCK);
        assertThat(barriers(d -> d.p.loop(
                        d.m.value(), _ -> d.store(d.y.load(d.rows, d.columns).add(1)))))
                .containsExactly(BLOCK, BLOCK);
    }
}
