package dev.tilesmith.dsl;

import static dev.tilesmith.ir.DType.BF16;
import static dev.tilesmith.ir.DType.BOOL;
import static dev.tilesmith.ir.DType.F32;
import static dev.tilesmith.ir.DType.I32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.tilesmith.plan.Specialization;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Every mistake that tracing refuses names the author's line, the cause and the remedy. */
class MistakeTest {
    private static final String FILE = "MistakeTest.java";
    private static final Monoid SUM = new Monoid((a, b) -> List.of(a.get(0).add(b.get(0))), 0);

    /** A program whose one kernel is a lambda over these fields. */
    private static final class Draft extends Program {
        final Dim m = dim("M"), n = dim("N");
        final Tensor x = in("x", m, n), absent = in("absent", m).optional(), y = inOut("y", m, n);
        private final Consumer<Draft> body;
        PlanBuilder plan;
        KernelBuilder p;
        Span rows;
        Span columns;
        Tile zero;

        /** A plain F32 tile of 16 x 16. */
        Tile square;

        /** The same, with padding on both axes. */
        Tile padded;

        Draft(Consumer<Draft> body) {
            super("draft", "a kernel with a mistake");
            this.body = body;
        }

        @Override
        protected void plan(PlanBuilder builder) {
            plan = builder;
            plan.launch("kernel", kernel -> {
                p = kernel;
                rows = p.grid(m, 16);
                columns = p.grid(n, 16);
                zero = p.constant(0);
                square = p.zeros(16, 16);
                padded = x.load(rows, columns);
                body.accept(this);
            });
        }

        void trace() {
            trace(new Specialization(Map.of(), Map.of("x", F32, "y", F32), Set.of()), Map.of());
        }
    }

    private static DynamicTest mistake(String message, Consumer<Draft> body) {
        return refusal(message, () -> new Draft(body).trace());
    }

    private static DynamicTest refusal(String message, Runnable code) {
        return DynamicTest.dynamicTest(message, () -> {
            TraceException thrown = catchThrowableOfType(TraceException.class, code::run);
            StackTraceElement innermost = Stream.of(thrown.getStackTrace())
                    .filter(frame -> FILE.equals(frame.getFileName()))
                    .findFirst()
                    .orElseThrow();
            assertThat(innermost.getMethodName()).as("the lambda at fault").startsWith("lambda$");
            assertThat(thrown.getMessage())
                    .startsWith(FILE + ":" + innermost.getLineNumber() + ": ")
                    .contains(message)
                    .hasLineCount(1);
        });
    }

    private static int nextLine() {
        return new Throwable().getStackTrace()[1].getLineNumber() + 1;
    }

    @Test
    void aMistakeFoundAtTheEndStillNamesItsOwnLine() {
        int[] line = {0};
        Draft draft = new Draft(d -> {
            line[0] = nextLine();
            d.square.arrange(1, 8, 2);
            d.p.warps(4);
        });
        assertThatThrownBy(draft::trace)
                .hasMessage("%s:%s: this split needs 16 warps; ask for them with warps(16)", FILE, line[0]);
    }

    @TestFactory
    Stream<DynamicTest> declarations() {
        return Stream.of(
                refusal("'a b' is not a name; use up to 64 letters", () -> new Draft(null).dim("a b")),
                refusal("'x' is declared twice; rename one", () -> new Draft(null).flag("x")),
                refusal("known only while tracing; ask inside", () -> new Draft(null).x.dtype()),
                refusal("tiles exist only inside a kernel", () -> SUM.scan(0, List.of())),
                mistake("'late' is declared too late; make it a field", d -> d.scalar("late")),
                mistake("'absent' is absent from this call; ask isPresent()", d -> d.absent.load(d.rows)),
                mistake("M is known only at run time; use value()", d -> d.m.whole()),
                mistake("there is a tensor 'x' already", d -> d.plan.workspace("x", F32, d.m)),
                mistake("tunable 'B' has no choices; give it at least one", d -> d.p.tunable("B")),
                mistake("'B' had other choices before", d -> d.p.tunable("B", d.p.tunable("B", 1, 2), 3)),
                mistake("cannot have 3 warps; use a power of two up to 32", d -> d.p.warps(3)),
                mistake("cannot have 0 stages; use at least 1", d -> d.p.stages(0)));
    }

    @TestFactory
    Stream<DynamicTest> shapes() {
        return Stream.of(
                mistake("a tile cannot be 48 long; use a power of two", d -> d.p.grid(d.m, 48)),
                mistake("has over 1048576 elements; loop over smaller", d -> d.p.zeros(65536, 65536)),
                mistake("an axis of 16 has no pieces of 32; use a divisor", d -> d.rows.part(32, d.zero)),
                mistake("a tile of 2 axes has no axis 2; count from 0", d -> d.square.sumOver(2)),
                mistake("[16, 16] and [8] do not broadcast; line them", d -> d.square.add(d.p.iota(8))),
                mistake("[16, 16] does not fit [16, 1]; reduce", d -> d.square.broadcast(16, 1)),
                mistake("cannot become [8, 8]; keep the number", d -> d.square.reshape(8, 8)),
                mistake("[0, 0] is not an order of 2 axes; name each", d -> d.square.permute(0, 0)),
                mistake("over warps [32, 1]; give a divisor of each", d -> d.square.arrange(1, 32, 1)));
    }

    @TestFactory
    Stream<DynamicTest> types() {
        return Stream.of(
                mistake("select needs a condition, not f32[16, 16]", d -> d.square.select(d.square, 0)),
                mistake("cannot cast f32[16, 16] to bool; compare", d -> d.square.to(BOOL)),
                mistake("rem is not defined on [f32, f32]; cast with", d -> d.square.rem(2)),
                mistake("not is not defined on [i32]; compare first", d -> d.zero.not()),
                mistake("and is not defined on [f32, i32]; compare first, or cast", d -> d.square.and(1)),
                mistake("or is not defined on [bool, i32]", d -> d.square.lt(0).or(d.zero)),
                mistake(
                        "add is not defined on [bool, f32]; cast with",
                        d -> d.square.lt(0).add(1)),
                mistake("shl is not defined on [f32, i32]; cast with", d -> d.square.shiftLeft(1)),
                mistake("a tensor holds no booleans; declare 'x' as I32", d -> d.x.type(BOOL)),
                mistake("any needs conditions, not f32[16, 16]; compare", d -> d.square.any()),
                mistake(
                        "may have lost its low bits; pass it as p.constant(long)",
                        d -> d.zero.mul(0x9E3779B97F4A7C15L)),
                mistake("this divides by zero", d -> d.m.value().div(0)),
                mistake("cannot reduce booleans; cast them", d -> d.square.lt(0).sumOver(0)),
                mistake("a loop's count must be one i32, not f32", d -> d.p.loop(d.p.full(2), _ -> {})),
                mistake("a branch's condition must be one bool", d -> d.p.when(d.square.lt(0), () -> {})),
                mistake(
                        "this var holds i32, not f32; cast",
                        d -> d.p.var(d.zero).set(d.p.full(1))),
                mistake("shared memory holds no booleans", d -> d.p.shared("mask", BOOL, 4)));
    }

    @TestFactory
    Stream<DynamicTest> productsAndScans() {
        Monoid reducing = new Monoid((a, _) -> List.of(a.get(0).expand(0).sumOver(0)), 0);
        return Stream.of(
                mistake("must end in [M, K] and [K, N]", d -> d.square.matmul(d.p.zeros(32, 16))),
                mistake("cast both to one floating-point type", d -> d.square.matmul(d.square.to(BF16))),
                mistake(
                        "pad to M >= 16, N >= 8 and K >= 16",
                        d -> d.p.zeros(8, 16).matmul(d.square)),
                mistake("leave each less than 16 x 8", d -> d.square.matmul(d.square, 2, 1)),
                mistake("tuples of 1, not 2; give one", d -> SUM.scan(0, List.of(d.square, d.square))),
                mistake("more than element-wise maths at " + FILE, d -> reducing.scan(0, List.of(d.square))),
                mistake(
                        "uses a tile outside the loop, branch, monoid or kernel that made it",
                        d -> new Monoid((_, _) -> List.of(d.p.full(1).add(d.square)), 0).scan(0, List.of(d.square))));
    }

    @TestFactory
    Stream<DynamicTest> padding() {
        return Stream.of(
                mistake("splits or joins a padded axis; give the padding", d -> d.padded.reshape(256)),
                mistake(
                        "padding that the var lacks; start the var",
                        d -> d.p.var(d.square).set(d.padded)),
                mistake(
                        "shared memory cannot tell padding from data; give the padding a value",
                        d -> d.p.shared("tile", F32, 16, 16).store(d.padded)));
    }

    @TestFactory
    Stream<DynamicTest> gathersAndAtomics() {
        return Stream.of(
                mistake("not i32[4]; use gather or atomicAdd", d -> d.y.store(d.zero, d.p.iota(4), d.zero)),
                mistake("an index must be one i32, not f32; reduce or cast", d -> d.x.load(d.p.full(0), d.zero)),
                mistake("indices must be integers, not f32[4]; cast", d -> d.x.gather(d.p.zeros(4), d.zero)),
                mistake("[4] and [8] do not broadcast", d -> d.x.gather(d.p.iota(4), d.p.iota(8))),
                mistake("give one coordinate for each, not 1", d -> d.x.gather(d.p.iota(4))),
                mistake("'x' is an input; declare it with out", d -> d.x.atomicAdd(d.zero, d.zero, d.zero)),
                mistake(
                        "'y' is f32, which has no atomic max; use a tensor of i32 or i64",
                        d -> d.y.atomicMax(d.zero, d.zero, d.zero)),
                mistake(
                        "'w' is bf16, which has no atomic add; use a tensor of f32",
                        d -> d.plan.workspace("w", BF16, d.m).atomicAdd(d.zero, d.rows)),
                mistake(
                        "padding that the coordinates lack; give",
                        d -> d.y.atomicAdd(d.padded, d.p.iota(16), d.columns)),
                mistake(
                        "mixes atomics with other accesses to 'y'; move one",
                        d -> d.y.atomicAdd(d.y.load(d.rows, d.columns), d.rows, d.columns)),
                mistake("mixes atomics with other accesses to 'w'", d -> {
                    Tensor w = d.plan.workspace("w", I32, d.m);
                    w.atomicMin(d.zero, d.rows);
                    w.atomicMax(d.zero, d.rows);
                }));
    }

    @TestFactory
    Stream<DynamicTest> memory() {
        return Stream.of(
                mistake("axes [M, N]; give one coordinate for each, not 1", d -> d.x.load(d.rows)),
                mistake("axis 0 of 'x' is M, but the span given", d -> d.x.load(d.columns, d.rows)),
                mistake("an index must be one i32, not i32[4]", d -> d.x.load(d.p.iota(4), d.zero)),
                mistake("'x' is an input; declare it with out", d -> d.x.store(d.zero, d.zero, d.zero)),
                mistake(
                        "a staged tile is read-only",
                        d -> d.x.stage(d.rows, d.columns).store(d.square)),
                mistake("could read 'y' after storing to it; keep the tile in a var", d -> {
                    d.y.store(d.square, d.rows, d.columns);
                    d.y.load(d.rows, d.columns);
                }),
                mistake(
                        "a pipeline cannot tell ahead where this part of 'x' lies",
                        d -> d.p.pipelined(
                                d.n.tiles(8),
                                s -> d.x.stage(d.x.load(d.zero, d.zero).to(I32), s))),
                mistake("uses a tile outside the loop, branch, monoid or kernel that made it; carry it out", d -> {
                    List<Tile> escaped = new ArrayList<>();
                    d.p.loop(d.m.value(), escaped::add);
                    escaped.getFirst().add(1);
                }));
    }
}
