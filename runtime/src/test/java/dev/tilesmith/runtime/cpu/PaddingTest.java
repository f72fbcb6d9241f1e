package dev.tilesmith.runtime.cpu;

import static dev.tilesmith.runtime.host.Sketch.first;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Monoid;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.ir.DType;
import dev.tilesmith.runtime.host.Matrix;
import dev.tilesmith.runtime.host.Sketch;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/**
 * The DSL keeps padding out of reductions, scans and products, whatever maths has made of it: a matrix gives the same
 * results in a tile of its own size as in a larger one.
 */
class PaddingTest {
    private static final int SIZE = 16;
    private static final float[][] X = Matrix.dense(DType.F32, SIZE, SIZE)
            .fill((i, j) -> 1.5 + Math.sin(i * SIZE + j))
            .floats();
    private static final Monoid PRODUCT = new Monoid((a, b) -> List.of(a.get(0).mul(b.get(0))), 1);

    private interface Step extends BiFunction<KernelBuilder, Tile, Tile> {}

    private static Named<Step> step(String name, UnaryOperator<Tile> function) {
        return Named.of(name, (_, x) -> function.apply(x));
    }

    /** Each leaves something else in the padding: zero, a number, an infinity, NaN or the unknown. */
    private static Stream<Named<Step>> maths() {
        return Stream.of(
                step("nothing", x -> x),
                step("neg", Tile::neg),
                step("exp", Tile::exp),
                step("log", Tile::log),
                step("0 / 0", x -> x.div(x)),
                step("bf16", x -> x.add(1).to(DType.BF16).to(DType.F32)),
                step("integers", x -> x.mul(3).to(DType.I32).sub(9).to(DType.F32)),
                step("select", x -> x.lt(1).select(x.sub(5), x)),
                step("transpose", x -> x.exp().transpose().add(x)),
                step("broadcast", x -> x.sub(x.maxOver(1))),
                step("arrange", x -> x.exp().arrange(2)),
                step("sums", x -> x.sums(0).inclusive().getFirst().div(SIZE)),
                step("product", x -> x.matmul(x).div(SIZE).add(1)),
                Named.of("var", PaddingTest::throughVar));
    }

    private static Stream<Named<Step>> contractions() {
        return Stream.of(
                step("sum", x -> x.sumOver(0).add(x.sumOver(1))),
                step("sum of all", x -> x.sumOver(0).sumOver(1)),
                step("max", x -> x.maxOver(1).maxOver(0)),
                step("min", x -> x.minOver(0).minOver(1)),
                step(
                        "integer max",
                        x -> x.to(DType.I32).maxOver(1).add(x.to(DType.I64).minOver(0))),
                step("any", x -> x.maxOver(0).maxOver(1).lt(x).or(x.eq(x).not()).any()),
                step("scan's total", x -> x.sums(1).total().getFirst()),
                step("reverse scan", x -> x.reverseSums(0).exclusive().getFirst()),
                step(
                        "running product",
                        x -> PRODUCT.reverseScan(1, List.of(x)).inclusive().getFirst()),
                step("matmul", x -> x.matmul(x.transpose())),
                Named.of("left matmul", (p, x) -> x.matmul(p.full(1, x.size(0), x.size(0)))),
                Named.of(
                        "right matmul",
                        (p, x) -> p.full(1, x.size(0), x.size(0)).matmul(x).sumOver(1)));
    }

    private static Tile throughVar(KernelBuilder p, Tile x) {
        Var carried = p.var(x);
        p.loop(p.constant(2), _ -> carried.set(carried.get().add(1)));
        return carried.get();
    }

    private static float[][] run(int size, BiFunction<KernelBuilder, Tile, Tile> function) {
        return new Sketch((p, s) -> {
                    Tile x = s.x.load(first(p, s.m, size), first(p, s.n, size));
                    s.y.store(function.apply(p, x), first(p, s.p, size), first(p, s.q, size));
                })
                .run(X, SIZE, SIZE);
    }

    private static float scalar(BiFunction<KernelBuilder, Sketch, Tile> body, float... row) {
        return new Sketch((p, s) -> s.y.store(body.apply(p, s), p.constant(0), p.constant(0)))
                .run(new float[][] {row}, 1, 1)[0][0];
    }

    @TestFactory
    Stream<DynamicTest> aLargerTileChangesNothing() {
        return maths().flatMap(first -> contractions()
                .map(second -> DynamicTest.dynamicTest(
                        first.getName() + ", then " + second.getName(),
                        () -> compare(first.getPayload(), second.getPayload()))));
    }

    private static void compare(Step first, Step second) {
        Step both = (p, x) -> second.apply(p, first.apply(p, x));
        float[][] tight = run(SIZE, both), roomy = run(2 * SIZE, both);
        for (int row = 0; row < SIZE; row++) {
            for (int column = 0; column < SIZE; column++) {
                float expected = tight[row][column];
                assertThat(expected).isFinite();
                assertThat(roomy[row][column]).isCloseTo(expected, within(1e-6f * Math.abs(expected)));
            }
        }
    }

    @Test
    void aShiftedSpanIsPaddedAtBothEnds() {
        assertThat(scalar(
                        (p, s) -> s.x.load(p.constant(0), first(p, s.n, 8).shift(-2))
                                .add(1)
                                .sumOver(0),
                        10,
                        20,
                        30))
                .isEqualTo(63);
    }

    @Test
    void aPartOfAStagedTileKnowsItsOwnPadding() {
        assertThat(scalar(
                        (p, s) -> s.x.stage(p.constant(0), first(p, s.n, 8))
                                .part(0, 2, p.constant(1))
                                .load()
                                .minOver(0),
                        10,
                        20,
                        30))
                .isEqualTo(30);
    }

    @Test
    void theSpanOfAScansStartDoesNotCutTheScanShort() {
        Monoid sum = new Monoid((a, b) -> List.of(a.get(0).add(b.get(0))), 0);
        assertThat(scalar(
                        (p, s) -> {
                            Tile start = s.x.load(first(p, s.m, 1), p.constant(0));
                            Tile row = s.x.load(p.constant(0), first(p, s.n, 4));
                            return sum.scan(0, List.of(row), List.of(start))
                                    .total()
                                    .getFirst();
                        },
                        10,
                        20,
                        30))
                .isEqualTo(70);
    }

    @Test
    void paddingThatIsGivenAValueCounts() {
        assertThat(scalar(
                        (p, s) -> s.x.load(p.constant(0), first(p, s.n, 4))
                                .padded(5)
                                .sumOver(0),
                        1,
                        2))
                .isEqualTo(13);
    }

    @Test
    void oneOperandsPaddingHidesTheOthersInfinities() {
        Sketch sketch = new Sketch((p, s) -> {
            Span rows = first(p, s.m, 16), inner = first(p, s.n, 16);
            Tile steep = p.iota(16).lt(2).select(p.full(1), Double.POSITIVE_INFINITY);
            Tile product = s.x.load(rows, inner).matmul(steep.expand(1).broadcast(16, 8));
            s.y.store(product, first(p, s.p, 16), first(p, s.q, 8));
        });
        assertThat(sketch.run(new float[][] {{3, 4}}, 1, 1)[0]).containsExactly(7);
    }
}
