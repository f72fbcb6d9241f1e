package dev.tilesmith.runtime.random;

import static dev.tilesmith.runtime.random.Term.SMALL;

import dev.tilesmith.dsl.Coordinate;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Shared;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.ir.DType;
import dev.tilesmith.runtime.random.RandomProgram.Output;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;

/** Writes a random kernel through the public DSL, working back from the shapes that it must store. */
final class Generator {
    private static final int MOST_ELEMENTS = 4096;

    /** Something that later code may use again. */
    private sealed interface Known {}

    private record Computed(Term term) implements Known {}

    private record Variable(Var var, DType type, int[] shape) implements Known {}

    private record Buffer(Shared shared, DType type, int[] shape) implements Known {}

    private final RandomProgram program;
    private final KernelBuilder p;
    private final Dice dice;
    private final Places places;
    private final Maths maths;
    private final int warps;
    private final List<Known> scope = new ArrayList<>();
    private final Deque<Output> unwritten;
    private final int tallyFunction;
    private int budget;

    Generator(RandomProgram program, KernelBuilder p, Dice dice) {
        this.program = program;
        this.p = p;
        this.dice = dice;
        warps = p.warps(program.large ? dice.of(4, 4, 4, 8, 8, 16) : dice.of(1, 2, 4, 4, 8));
        if (program.relayed && warps <= 8) {
            p.producers();
        }
        places = new Places(program, p, dice);
        maths = new Maths(p, dice);
        unwritten = new ArrayDeque<>(program.outputs);
        tallyFunction = program.tally.dtype().isFloat() ? 0 : dice.below(3);
    }

    void storeAll() {
        while (!unwritten.isEmpty()) {
            budget = dice.between(1, 8);
            store(unwritten.pop());
        }
        if (dice.oneIn(3)) {
            budget = dice.between(0, 3);
            tally();
        }
    }

    /** The values are so small that an F32 sum of them is exact in any order. */
    private void tally() {
        int[] shape = dice.shape(dice.between(1, 3), dice.power(1024));
        Tile tile = term(shape).within(Data.BOUND).tile().padded(1);
        Coordinate[] at = places.indexed(shape, this::indices);
        switch (tallyFunction) {
            case 0 -> program.tally.atomicAdd(tile, at);
            case 1 -> program.tally.atomicMax(tile, at);
            default -> program.tally.atomicMin(tile, at);
        }
    }

    /** Indices that broadcast to a shape. Some lie outside every axis, even beyond 32 bits. */
    private Tile indices(int[] shape) {
        Tile small = term(shape).within(dice.of(3, 16, SMALL)).tile().to(dice.of(DType.I32, DType.I64));
        return switch (dice.below(4)) {
            case 0 -> small;
            case 1 -> small.abs().add(small.eq(2).to(DType.I64).shiftLeft(32));
            default -> small.abs();
        };
    }

    private void store(Output output) {
        Coordinate[] at = places.share(output);
        Term term = program.large
                ? new LargeProducts(p, dice, places, program.inputs.getFirst(), this::term).product(output.tile())
                : program.relayed && places.loopDepth() == 0 ? carried(output.tile()) : term(output.tile());
        if (output.inPlace()) {
            term = maths.binary(new Term(output.tensor().load(at), Data.BOUND), term);
        }
        if (!output.inPlace() && dice.oneIn(6)) {
            output.tensor().store(leaf(output.tile()).tile(), places.share(output));
        }
        output.tensor().store(output.special() ? maths.special(term) : term.tile(), at);
    }

    /** A term of exactly this shape, which has one to three axes. */
    private Term term(int... shape) {
        Term term = budget-- > 0 ? compound(shape) : leaf(shape);
        Term full = term.moved(tile -> tile.broadcast(shape));
        scope.add(new Computed(full));
        return full;
    }

    private Term leaf(int[] shape) {
        List<Known> usable = scope.stream().filter(known -> fits(known, shape)).toList();
        if (!usable.isEmpty() && dice.oneIn(2)) {
            return switch (dice.among(usable)) {
                case Computed(Term term) -> reshape(term, shape);
                case Variable variable -> reshape(new Term(variable.var.get(), SMALL), shape);
                case Buffer buffer ->
                    new Term(places.view(buffer.shared, buffer.shape, shape).load(), SMALL);
            };
        }
        return switch (dice.below(16)) {
            case 0 -> new Term(p.iota(size(shape)).reshape(shape), size(shape));
            case 1 -> new Term(places.anySpan(shape[shape.length - 1]).positions(), size(shape) + 256);
            case 2 -> new Term(dice.oneIn(2) ? program.scalar.orElse(0) : p.full(dice.below(3)), 3);
            default -> new Term(places.load(shape), Data.BOUND);
        };
    }

    private Term compound(int[] shape) {
        int rank = shape.length;
        if (rank > 1 && shape[rank - 2] >= 16 && shape[rank - 1] >= 8 && dice.oneIn(3)) {
            return product(shape);
        }
        int axis = dice.below(rank);
        return switch (dice.below(17)) {
            case 0 -> maths.unary(term(shape));
            case 1, 2 -> maths.binary(term(shape), term(narrowed(shape)));
            case 3 -> select(shape);
            case 4 -> reshape(term(dice.shape(dice.between(1, 3), size(shape))), shape);
            case 5, 6 -> permuted(shape);
            case 7 -> term(shape).moved(this::arrange);
            case 8 -> reduced(shape);
            case 9 -> maths.scan(term(shape), start(with(shape, axis, 1)), axis);
            case 10 -> throughShared(shape);
            case 11 -> {
                Term x = term(shape);
                yield maths.binary(x, maths.reduce(dice.oneIn(2) ? x : term(shape), axis));
            }
            case 12, 13 ->
                new Term(dice.among(program.inputs).gather(places.indexed(shape, this::indices)), Data.BOUND);
            default -> carried(shape);
        };
    }

    private Term start(int[] shape) {
        return dice.oneIn(2) ? new Term(p.full(2), 2) : term(shape);
    }

    private Term select(int[] shape) {
        Tile condition = dice.oneIn(4) ? uniformCondition() : maths.condition(term(narrowed(shape)));
        Term a = term(shape), b = term(narrowed(shape));
        Tile arranged = !condition.shape().isEmpty() && dice.oneIn(3) ? arrange(condition) : condition;
        Tile chosen = dice.oneIn(3) ? arranged.select(a.tile(), 0) : arranged.select(a.tile(), b.tile());
        return new Term(chosen, Math.max(a.bound(), b.bound()));
    }

    private Term reshape(Term term, int[] shape) {
        boolean same = term.tile().shape().equals(IntStream.of(shape).boxed().toList());
        return same ? term : new Term(term.tile().padded(-2).reshape(shape), Math.max(2, term.bound()));
    }

    private Term permuted(int[] shape) {
        int[] order = shape.length == 2 ? new int[] {1, 0} : dice.order(shape.length);
        int[] source = new int[shape.length];
        IntStream.range(0, shape.length).forEach(axis -> source[order[axis]] = shape[axis]);
        return term(source).moved(tile -> tile.permute(order));
    }

    private Tile arrange(Tile tile) {
        int[] shape = tile.shape().stream().mapToInt(size -> size).toArray();
        return tile.arrange(dice.power(8), dice.oneIn(2) ? new int[0] : dice.split(warps, shape));
    }

    private Term reduced(int[] shape) {
        int[] flat = dice.shape(2, size(shape));
        int axis = dice.below(3);
        int[] source = {flat[0], flat[axis == 0 ? 0 : 1], flat[1]};
        source[axis] = dice.power(Math.clamp(MOST_ELEMENTS / size(shape), 1, 128));
        return reshape(maths.reduce(term(source), axis), shape);
    }

    private Term product(int[] shape) {
        int rank = shape.length;
        int depth = 16 * dice.power(size(shape) > 1024 ? 2 : 4);
        Term a = operand(with(shape, rank - 1, depth));
        int[] right = with(shape, rank - 2, depth);
        Term b = operand(dice.oneIn(4) ? Arrays.copyOfRange(right, rank - 2, rank) : right);
        int[] most = with(with(shape, rank - 2, shape[rank - 2] / 16), rank - 1, shape[rank - 1] / 8);
        return maths.product(
                dice.oneIn(2) ? null : term(shape), a, b, dice.oneIn(2) ? new int[0] : dice.split(warps, most));
    }

    private Term operand(int[] shape) {
        int last = shape.length - 1;
        return dice.oneIn(3)
                ? term(with(with(shape, last, shape[last - 1]), last - 1, shape[last]))
                        .moved(Tile::transpose)
                : term(shape);
    }

    private Term throughShared(int[] shape) {
        int[] whole = size(shape) > MOST_ELEMENTS / 4 ? shape : places.enlarged(shape);
        DType type = RandomProgram.type(dice);
        Buffer buffer = new Buffer(p.shared("buffer", type, whole), type, whole);
        buffer.shared.store(term(whole).stored(type));
        scope.add(buffer);
        effects();
        return new Term(places.view(buffer.shared, whole, shape).load(), SMALL);
    }

    /** What a var holds after a loop or a branch. */
    private Term carried(int[] shape) {
        DType type = RandomProgram.type(dice);
        Tile initial = dice.oneIn(2) ? p.zeros(shape).to(type) : term(shape).stored(type);
        Variable variable = new Variable(p.var(initial), type, shape);
        scope.add(variable);
        Runnable update = () -> {
            int outer = scope.size();
            budget++;
            effects();
            update(variable);
            effects();
            scope.subList(outer, scope.size()).clear();
        };
        if (places.loopDepth() < 2 && !dice.oneIn(3)) {
            places.loop(update);
        } else {
            p.when(uniformCondition(), update, dice.oneIn(2) || budget < 0 ? () -> {} : update);
        }
        return new Term(variable.var.get(), SMALL);
    }

    private Tile uniformCondition() {
        return switch (dice.below(4)) {
            case 0 -> maths.condition(term(1));
            case 1 ->
                term(RandomProgram.tileShape(dice))
                        .within(SMALL)
                        .tile()
                        .eq(dice.below(12))
                        .any();
            case 2 ->
                term(RandomProgram.tileShape(dice))
                        .within(SMALL)
                        .tile()
                        .ne(dice.below(12))
                        .all();
            default -> places.index(p.constant(2)).eq(0);
        };
    }

    private void update(Variable variable) {
        Term old = new Term(variable.var.get(), SMALL);
        Term change = program.relayed && budget-- > 0 ? throughShared(variable.shape) : term(variable.shape);
        variable.var.set(Maths.sum(old, change).stored(variable.type));
    }

    /** Perhaps changes a var or a shared tile, or stores an output. */
    private void effects() {
        List<Known> mutable =
                scope.stream().filter(known -> !(known instanceof Computed)).toList();
        if (dice.oneIn(3)) {
            switch (dice.among(mutable)) {
                case Variable variable -> update(variable);
                case Buffer(Shared shared, DType type, int[] whole) -> {
                    int axis = dice.below(whole.length);
                    int[] part = with(whole, axis, Math.max(1, whole[axis] / dice.power(4)));
                    places.view(shared, whole, part).store(term(part).stored(type));
                }
                case Computed _ -> throw new AssertionError();
            }
        }
        if (dice.oneIn(12)) {
            tally();
        }
        if (!unwritten.isEmpty() && places.loopDepth() < 2 && dice.oneIn(4)) {
            store(unwritten.pop());
        }
    }

    /** A shape that broadcasts to this one. */
    private int[] narrowed(int[] shape) {
        int[] kept = Arrays.copyOfRange(shape, dice.oneIn(4) ? dice.below(shape.length) : 0, shape.length);
        return dice.oneIn(3) ? with(kept, dice.below(kept.length), 1) : kept;
    }

    private static boolean fits(Known known, int[] shape) {
        return switch (known) {
            case Computed(Term term) -> term.tile().shape().stream().reduce(1, (a, b) -> a * b) == size(shape);
            case Variable variable -> size(variable.shape) == size(shape);
            case Buffer(Shared _, DType _, int[] whole) ->
                whole.length >= shape.length
                        && IntStream.rangeClosed(1, shape.length)
                                .allMatch(back -> shape[shape.length - back] <= whole[whole.length - back]);
        };
    }

    private static int[] with(int[] shape, int axis, int size) {
        int[] changed = shape.clone();
        changed[axis] = size;
        return changed;
    }

    private static int size(int[] shape) {
        return IntStream.of(shape).reduce(1, (a, b) -> a * b);
    }
}
