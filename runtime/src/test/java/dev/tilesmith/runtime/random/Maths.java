package dev.tilesmith.runtime.random;

import static dev.tilesmith.ir.DType.F32;
import static dev.tilesmith.ir.DType.I32;
import static dev.tilesmith.ir.DType.I64;
import static dev.tilesmith.runtime.random.Term.EXACT;
import static dev.tilesmith.runtime.random.Term.SMALL;

import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Monoid;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.ir.DType;
import java.util.List;

/** Random functions of terms, chosen so that the results stay exact. */
final class Maths {
    /** Composes the maps x -> a x + b. It does not commute, so it shows a wrong order. */
    private static final Monoid AFFINE = new Monoid(
            (f, g) -> List.of(f.get(0).mul(g.get(0)), f.get(1).mul(g.get(0)).add(g.get(1))), 1, 0);

    private static final Monoid MAXIMUM =
            new Monoid((a, b) -> List.of(a.get(0).max(b.get(0))), Double.NEGATIVE_INFINITY);

    private static final List<Float> SPECIAL = List.of(
            Float.POSITIVE_INFINITY,
            Float.NEGATIVE_INFINITY,
            Float.NaN,
            -0f,
            Float.MIN_VALUE,
            -1e-39f,
            6e-8f,
            Float.MAX_VALUE,
            -0x1p63f);

    private final KernelBuilder p;
    private final Dice dice;

    Maths(KernelBuilder p, Dice dice) {
        this.p = p;
        this.dice = dice;
    }

    Term unary(Term x) {
        return switch (dice.below(8)) {
            case 0 -> x.moved(Tile::neg);
            case 1 -> x.moved(Tile::abs);
            case 2 -> inexact(x.within(4).tile().to(F32));
            case 3 -> Term.unbounded(x.tile().to(I32).mul(dice.of(1_000_000_007, Integer.MIN_VALUE + 1)));
            case 4 -> {
                Tile huge = p.constant(dice.of(Long.MIN_VALUE, Long.MAX_VALUE, 1L << 40));
                yield Term.unbounded(x.tile().to(I64).add(huge));
            }
            default -> x.to(RandomProgram.type(dice));
        };
    }

    /** Rounded to whole numbers at a scale where none of the few results lies near a step. */
    private Term inexact(Tile x) {
        Tile y = switch (dice.below(6)) {
            case 0 -> x.exp();
            case 1 -> x.abs().add(1).log();
            case 2 -> x.abs().sqrt();
            case 3 -> x.tanh();
            case 4 -> x.fastTanh();
            default -> x.div(x.abs().add(1));
        };
        return new Term(y.mul(16).add(0.35).to(I32), 1000);
    }

    Term binary(Term left, Term right) {
        Term a = left.within(EXACT / 2), b = right.within(EXACT / 2);
        return switch (dice.below(9)) {
            case 0, 1 -> {
                Term x = a.within(2000), y = b.within(2000);
                yield new Term(x.tile().mul(y.tile()), x.bound() * y.bound());
            }
            case 2 -> {
                Tile chosen = dice.oneIn(2) ? a.tile().min(b.tile()) : a.tile().max(b.tile());
                yield new Term(chosen, Math.max(a.bound(), b.bound()));
            }
            case 3 -> {
                Tile x = a.tile().to(dice.of(I32, I64)),
                        divisor = b.tile().to(I32).abs().add(1);
                yield new Term(dice.oneIn(2) ? x.div(divisor) : x.rem(divisor), a.bound());
            }
            case 4 -> new Term(a.tile().sub(b.tile()), a.bound() + b.bound());
            case 5, 6 ->
                Term.unbounded(bitwise(a.tile().to(dice.of(I32, I64)), b.tile().to(dice.of(I32, I64))));
            default -> sum(a, b);
        };
    }

    private Tile bitwise(Tile a, Tile b) {
        return switch (dice.below(5)) {
            case 0 -> a.and(b);
            case 1 -> a.or(b);
            case 2 -> a.xor(b);
            case 3 -> a.shiftLeft(b);
            default -> a.shiftRight(b);
        };
    }

    static Term sum(Term left, Term right) {
        Term a = left.within(EXACT / 2), b = right.within(EXACT / 2);
        return new Term(a.tile().add(b.tile()), a.bound() + b.bound());
    }

    Tile condition(Term term) {
        Tile x = term.within(Data.BOUND).tile();
        return switch (dice.below(8)) {
            case 0 -> x.lt(1);
            case 1 -> x.ge(0).not();
            case 2 -> x.gt(-3).and(x.le(3));
            case 3 -> x.eq(2).or(x.lt(-1));
            case 4 -> x.le(x.neg());
            case 5 -> x.gt(-2).xor(x.gt(3));
            case 6 -> x.abs().lt(3).eq(x.ne(-4));
            default -> x.gt(0);
        };
    }

    Term reduce(Term term, int axis) {
        if (dice.oneIn(5)) {
            Tile x = term.tile();
            return new Term(dice.oneIn(2) ? x.argMaxOver(axis) : x.argMinOver(axis), x.size(axis));
        }
        if (dice.oneIn(2)) {
            Term x = term.within(EXACT / term.tile().size(axis));
            return new Term(x.tile().sumOver(axis), x.bound() * x.tile().size(axis));
        }
        // Over nothing but padding, these are infinite.
        return Term.unbounded(
                dice.oneIn(2) ? term.tile().maxOver(axis) : term.tile().minOver(axis));
    }

    /** The result has the shape of {@code term}; {@code start} has size one on the axis. */
    Term scan(Term term, Term start, int axis) {
        Tile x = term.within(SMALL).tile(), first = start.within(SMALL).tile();
        Monoid.Scan scan = switch (dice.below(4)) {
            case 0 -> dice.oneIn(2) ? x.sums(axis) : x.reverseSums(axis);
            case 1 -> scan(MAXIMUM, axis, List.of(x), List.of(first));
            default -> {
                Tile sign = condition(term).select(p.full(1), -1);
                yield scan(AFFINE, axis, List.of(sign, x), List.of(p.full(1), first));
            }
        };
        Tile running = dice.of(scan.inclusive(), scan.exclusive()).getLast();
        Tile result = dice.oneIn(3) ? running.add(scan.total().getLast()) : running;
        return new Term(result, 2.0 * SMALL * (x.size(axis) + 1));
    }

    private Monoid.Scan scan(Monoid monoid, int axis, List<Tile> elements, List<Tile> initial) {
        return dice.oneIn(2) ? monoid.scan(axis, elements, initial) : monoid.reverseScan(axis, elements, initial);
    }

    /** Without an {@code accumulator}, pass null. */
    Term product(Term accumulator, Term left, Term right, int... warps) {
        DType type = dice.of(DType.BF16, DType.BF16, DType.F16, F32);
        int depth = left.tile().size(-1);
        Term b = right.within(EXACT / 4 / depth / Data.BOUND).to(type);
        Term a = left.within(EXACT / 4 / depth / Math.max(1, b.bound())).to(type);
        double bound = a.bound() * b.bound() * depth;
        if (accumulator == null) {
            return new Term(a.tile().matmul(b.tile(), warps), bound);
        }
        Term c = accumulator.within(EXACT / 2);
        return new Term(c.tile().mma(a.tile(), b.tile(), warps), bound + c.bound());
    }

    /** Mixes special values in, and takes a few steps that are exact on them too. */
    Tile special(Term term) {
        Tile x = term.tile().to(I32).to(F32);
        Tile mixed = condition(term).select(x, dice.among(SPECIAL));
        for (int steps = dice.below(3); steps > 0; steps--) {
            Tile other = p.full(dice.among(SPECIAL));
            mixed = switch (dice.below(7)) {
                case 0 -> mixed.neg();
                case 1 -> mixed.abs();
                case 2 -> mixed.min(other);
                case 3 -> mixed.max(other);
                case 4 -> mixed.mul(dice.of(-1, 0, 1));
                case 5 -> mixed.le(other).select(x, other);
                default -> mixed.to(dice.of(DType.BF16, DType.F16));
            };
        }
        return mixed;
    }
}
