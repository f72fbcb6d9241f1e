package dev.tilesmith.runtime.cpu;

import static dev.tilesmith.runtime.host.Sketch.first;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilesmith.dsl.Monoid;
import dev.tilesmith.dsl.Shared;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.ir.DType;
import dev.tilesmith.runtime.host.KernelFault;
import dev.tilesmith.runtime.host.Matrix;
import dev.tilesmith.runtime.host.Sketch;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class InterpreterTest {
    private static final float[][] SMALL = {{1, 2, 3}, {4, 5, 6}};

    private static float[][] matrix(int rows, int columns, Matrix.Content content) {
        return Matrix.dense(DType.F32, rows, columns).fill(content).floats();
    }

    private static float[] map(UnaryOperator<Tile> function, float... values) {
        Sketch sketch = new Sketch((p, s) -> {
            Tile row = p.constant(0);
            s.y.store(function.apply(s.x.load(row, first(p, s.n, 8))), row, first(p, s.q, 8));
        });
        return sketch.run(new float[][] {values}, 1, values.length)[0];
    }

    @Test
    void transposesWithManyBlocksAndRaggedEdges() {
        Sketch sketch = new Sketch((p, s) -> {
            Span rows = p.grid(s.m, 8), columns = p.grid(s.n, 16);
            s.y.store(
                    s.x.load(rows, columns).transpose(),
                    s.p.tiles(16).get(columns.index()),
                    s.q.tiles(8).get(rows.index()));
        });
        assertThat(sketch.run(matrix(37, 50, (i, j) -> 100 * i + j), 50, 37))
                .isDeepEqualTo(matrix(50, 37, (i, j) -> 100 * j + i));
    }

    @Test
    void roundsAndCastsAsJavaDoes() {
        assertThat(map(x -> x.to(DType.BF16), 257, 259)).containsExactly(256, 260);
        assertThat(map(x -> x.to(DType.F16), 2049, 7e4f)).containsExactly(2048, Float.POSITIVE_INFINITY);
        assertThat(map(x -> x.to(DType.I32), -1.9f, Float.NaN, 1e20f)).containsExactly(-1, 0, 0x1p31f);
        assertThat(map(x -> x.to(DType.I64).to(DType.I32), 0x1p32f + 512)).containsExactly(512);
    }

    @Test
    void integersWrapAtTheirOwnWidth() {
        assertThat(map(x -> x.to(DType.I32).mul(65536), 65537)).containsExactly(65536);
        assertThat(map(x -> x.to(DType.I64).mul(65536), 65536)).containsExactly(0x1p32f);
        assertThat(map(x -> x.to(DType.I32).rem(4), -7, 7)).containsExactly(-3, 3);
    }

    @Test
    void paddingMayBeAZeroDivisor() {
        assertThat(map(x -> x.mul(6).to(DType.I32).div(x.to(DType.I32)), 2, -3)).containsExactly(6, 6);
    }

    @Test
    void reducesAndBroadcastsAlongEitherAxis() {
        Sketch sketch = new Sketch((p, s) -> {
            Tile x = s.x.load(first(p, s.m, 16), first(p, s.n, 32));
            s.y.store(x.sumOver(0).mul(x.minOver(1)), first(p, s.p, 16), first(p, s.q, 32));
        });
        assertThat(sketch.run(SMALL, 2, 3)).isDeepEqualTo(new float[][] {{5, 7, 9}, {20, 28, 36}});
    }

    @Test
    void scansKeepTheOrderOfOperandsInBothDirections() {
        Monoid digits = new Monoid(
                (a, b) -> List.of(a.get(0).mul(b.get(1)).add(b.get(0)), a.get(1).mul(b.get(1))), 0, 1);
        UnaryOperator<Tile> ten = x -> x.mul(0).add(10);
        assertThat(map(x -> digits.scan(0, List.of(x, ten.apply(x))).inclusive().get(0), 1, 2, 3))
                .containsExactly(1, 12, 123);
        assertThat(map(
                        x -> digits.reverseScan(0, List.of(x, ten.apply(x)))
                                .exclusive()
                                .get(0),
                        1,
                        2,
                        3))
                .containsExactly(32, 3, 0);
        assertThat(map(x -> x.sums(0).total().get(0), 1, 2, 3)).containsExactly(6, 6, 6);
    }

    @Test
    void accumulatesAProductOverAPipelinedLoop() {
        Sketch gram = new Sketch((p, s) -> {
            Span rows = p.grid(s.m, 32), columns = p.grid(s.m, 8);
            Var sum = p.var(p.zeros(rows, columns));
            p.pipelined(
                    s.n.tiles(16),
                    k -> sum.set(sum.get()
                            .mma(s.x.load(rows, k), s.x.load(columns, k).transpose())));
            s.y.store(sum.get(), s.p.tiles(32).get(rows.index()), s.q.tiles(8).get(columns.index()));
        });
        float[][] x = matrix(35, 41, (i, j) -> (7 * i + j * j) % 11 - 5);
        assertThat(gram.run(x, 35, 35))
                .isDeepEqualTo(matrix(
                        35,
                        35,
                        (i, j) -> IntStream.range(0, 41)
                                .mapToDouble(k -> x[i][k] * x[j][k])
                                .sum()));
    }

    @Test
    void aTileKeepsItsValueWhenItsVarIsAssigned() {
        Sketch fibonacci = new Sketch((p, s) -> {
            Var a = p.var(p.full(0)), b = p.var(p.full(1));
            p.loop(s.q.value(), i -> {
                Tile old = a.get();
                a.set(b.get());
                b.set(old.add(b.get()));
                p.when(i.rem(2).eq(0), () -> s.y.store(old, p.constant(0), i));
            });
        });
        assertThat(fibonacci.run(SMALL, 1, 7)[0]).containsExactly(0, Float.NaN, 1, Float.NaN, 3, Float.NaN, 8);
    }

    @Test
    void readsReversedAndShiftedSpans() {
        Sketch sketch = new Sketch((p, s) -> {
            Span back = s.n.all().reversed().tiles(4).get(p.constant(0)).shift(-1);
            s.y.store(s.x.load(first(p, s.m, 2), back), first(p, s.p, 2), first(p, s.q, 4));
        });
        assertThat(sketch.run(SMALL, 2, 4)).isDeepEqualTo(new float[][] {{0, 3, 2, 1}, {0, 6, 5, 4}});
    }

    @Test
    void namesTheTensorCoordinateAndLineOfTheLowestBlockOutOfBounds() {
        Sketch sketch = new Sketch((p, s) -> {
            Tile i = p.grid(s.q);
            s.y.store(s.x.load(p.constant(0), i), p.constant(0), i);
        });
        assertThatThrownBy(() -> sketch.run(SMALL, 1, 500))
                .isInstanceOf(KernelFault.class)
                .hasMessageMatching(
                        "InterpreterTest.java:\\d+: kernel sketch_kernel, block 3: load from 'x' at \\[0, 3]"
                                + " is out of bounds: axis 1 has 3 elements");
    }

    @Test
    void refusesAStoreBeforeTheStart() {
        Sketch sketch = new Sketch((p, s) -> s.y.store(p.full(1), p.constant(1), p.constant(-1)));
        assertThatThrownBy(() -> sketch.run(SMALL, 2, 2))
                .hasMessageContaining("store to 'y' at [1, -1] is out of bounds");
    }

    @Test
    void checksEachAxisOfASharedTileAndWhatWasStoredToIt() {
        assertThat(readSharedPart(0).run(SMALL, 1, 2)[0]).containsExactly(7, 7);
        assertThatThrownBy(() -> readSharedPart(1).run(SMALL, 1, 2))
                .hasMessageContaining("reads element [0, 2] of shared 'pad' before anything is stored");
        assertThatThrownBy(() -> readSharedPart(2).run(SMALL, 1, 2))
                .hasMessageContaining("index 4 on axis 1 is outside shared 'pad', which is f32[2, 4]");
    }

    private static Sketch readSharedPart(int part) {
        return new Sketch((p, s) -> {
            Shared pad = p.shared("pad", DType.F32, 2, 4);
            pad.part(1, 2, p.constant(0)).store(p.full(7));
            Tile read = pad.at(p.constant(0)).part(0, 2, p.constant(part)).load();
            s.y.store(read, p.constant(0), first(p, s.q, 2));
        });
    }
}
