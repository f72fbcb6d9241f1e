package dev.tilesmith.runtime;

import static dev.tilesmith.ir.DType.F32;
import static dev.tilesmith.ir.DType.I32;
import static dev.tilesmith.ir.DType.I64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.Kernel;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.ir.DType;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Gathers, atomics, integer maths and the order of stores, against results worked out in Java. */
abstract class IndexingContract {
    final Device device;

    /** From a matrix and a vector of indices to the matrix {@code y}. */
    static final class Indexed extends Kernel {
        final Dim m = dim("M"), n = dim("N"), count = dim("C"), p = dim("P"), q = dim("Q");
        final Tensor x = in("x", m, n),
                ids = in("ids", count).indicesOf(m),
                y = out("y", p, q).type(F32, I32, I64);
        private final BiConsumer<KernelBuilder, Indexed> body;

        Indexed(BiConsumer<KernelBuilder, Indexed> body) {
            super("indexed", "a test's kernel");
            this.body = body;
        }

        @Override
        protected void body(KernelBuilder builder) {
            body.accept(builder, this);
        }
    }

    IndexingContract(Device device) {
        this.device = device;
    }

    @AfterEach
    void close() {
        device.close();
    }

    /** A call on x = [[1, 2, 3], [4, 5, 6]]. */
    Call call(BiConsumer<KernelBuilder, Indexed> body, long... ids) {
        return device.call(new Indexed(body))
                .configuration(Map.of())
                .with("x", device.allocate(F32, 2, 3).upload(new float[] {1, 2, 3, 4, 5, 6}))
                .with("ids", device.allocate(I64, ids.length).upload(ids));
    }

    private DeviceTensor run(Call call, DType type, int rows, int columns) {
        DeviceTensor y = device.allocate(type, rows, columns);
        call.with("y", y).run().close();
        return y;
    }

    private static Span first(KernelBuilder p, Dim dim, int size) {
        return dim.tiles(size).get(p.constant(0));
    }

    @Test
    void rowsOutsideTheTensorReadAsZeros() {
        Call call = call(
                (p, k) -> {
                    Tile rows = k.x.gather(k.ids.load(first(p, k.count, 8)), first(p, k.n, 4));
                    k.y.store(rows, first(p, k.p, 8), first(p, k.q, 4));
                },
                1,
                -1,
                2,
                0,
                1L << 32,
                Long.MIN_VALUE);
        assertThat(run(call, F32, 6, 3).toFloats())
                .containsExactly(4, 5, 6, 0, 0, 0, 0, 0, 0, 1, 2, 3, 0, 0, 0, 0, 0, 0);
    }

    @Test
    void indexTilesPairUpAndTheirPaddingStaysOutOfSums() {
        Call call = call(
                (p, k) -> {
                    Span i = first(p, k.count, 4);
                    k.y.store(
                            k.x.gather(i.indices(), k.ids.load(i)).add(10).sumOver(0), p.constant(0), first(p, k.q, 1));
                },
                2,
                1);
        assertThat(run(call, F32, 1, 1).toFloats()).containsExactly(13 + 15);
    }

    @Test
    void everyRunOfAHistogramStartsFromZero() {
        long[] ids = LongStream.range(0, 1000).map(i -> i % 5 - 1).toArray();
        Call call = call((p, k) -> k.y.atomicAdd(p.constant(1), p.constant(0), k.ids.load(p.grid(k.count, 64))), ids);
        DeviceTensor y = run(call, I32, 1, 3);
        assertThat(y.toInts()).containsExactly(200, 200, 200);
        call.run().close();
        assertThat(y.toInts()).containsExactly(200, 200, 200);
    }

    @Test
    void extremesStartFromTheEndsOfTheirType() {
        long[] ids = {-5, -(1L << 40), -7};
        Call most = call((p, k) -> k.y.atomicMax(k.ids.load(p.grid(k.count)), p.constant(0), p.constant(0)), ids);
        Call least = call((p, k) -> k.y.atomicMin(k.ids.load(p.grid(k.count)), p.constant(0), p.constant(1)), ids);
        assertThat(run(most, I64, 1, 2).toLongs()).containsExactly(-5, Long.MIN_VALUE);
        assertThat(run(least, I64, 1, 2).toLongs()).containsExactly(Long.MAX_VALUE, -(1L << 40));
    }

    @Test
    void argMaxTakesTheFirstOfEqualsOrANaNButNeverPadding() {
        Call call = call(
                (p, k) -> {
                    Tile x = k.ids.load(first(p, k.count, 8)).to(F32), zero = p.constant(0);
                    List<Tile> found = List.of(
                            x.argMaxOver(0),
                            x.argMinOver(0),
                            x.add(8).sqrt().argMaxOver(0),
                            x.mul(Double.POSITIVE_INFINITY).argMaxOver(0));
                    IntStream.range(0, 4).forEach(i -> k.y.store(found.get(i), zero, p.constant(i)));
                },
                -3,
                -2,
                -9,
                -2,
                -9);
        assertThat(run(call, I32, 1, 4).toInts()).containsExactly(1, 2, 2, 0);
    }

    @Test
    void bitsBehaveAsInJava() {
        long[] ids = {-77, 1L << 45, 33, Long.MIN_VALUE + 5};
        Call call = call(
                (p, k) -> {
                    Tile wide = k.ids.load(first(p, k.count, 4)), narrow = wide.to(I32);
                    Tile mixed =
                            wide.shiftRight(3).xor(narrow.shiftLeft(narrow)).or(wide.and(0xf000000000L));
                    k.y.store(mixed.add(narrow.shiftRight(34)), p.constant(0), first(p, k.q, 4));
                },
                ids);
        assertThat(run(call, I64, 1, 4).toLongs())
                .containsExactly(LongStream.of(ids)
                        .map(i -> (((i >> 3) ^ ((int) i << (int) i)) | (i & 0xf000000000L)) + ((int) i >> 2))
                        .toArray());
    }

    @Test
    void theLaterOfTwoStoresWins() {
        Call call = call(
                (p, k) -> {
                    Span columns = first(p, k.q, 64);
                    k.y.store(p.full(1), k.p.all().reversed().tiles(64).get(p.constant(0)), columns);
                    k.y.store(p.full(2), first(p, k.p, 64), columns);
                },
                0);
        assertThat(run(call, F32, 64, 64).toFloats()).containsOnly(2);
    }

    @Test
    void anOutputWhoseSizeNoInputTellsMustBePassed() {
        assertThatThrownBy(call((_, _) -> {}, 0)::run)
                .hasMessageContaining("no input tells the size P; pass the output 'y'");
    }
}
