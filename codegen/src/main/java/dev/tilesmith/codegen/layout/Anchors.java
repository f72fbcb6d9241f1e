package dev.tilesmith.codegen.layout;

import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TileKernel;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.ir.Value;
import dev.tilesmith.ir.Variable;
import dev.tilesmith.ir.Window;
import dev.tilesmith.plan.Addressing;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The forward half of layout inference. Products, {@code arrange}, reductions and scans fix the layout of their
 * results, which then spreads through element-wise maths and variables. Values that it does not reach, such as loads
 * and constants, stay free.
 */
final class Anchors {
    /** Enough for a layout to pass through a chain of variables. */
    private static final int ROUNDS = 4;

    private static final int SECTOR_BYTES = 32;

    /** A layout that was asked for, by a product or by the author, outranks a mere default. */
    private record Anchor(Layout layout, boolean asked) {
        Anchor with(Layout other) {
            return new Anchor(other, asked);
        }
    }

    private record Assignment(Anchor anchor, int depth) {
        int rank() {
            return (anchor.asked ? 1000 : 0) + depth;
        }
    }

    private final int warps;
    private final GroupProducts groupProducts;
    private final Map<Value, Anchor> values = new HashMap<>();
    private final Map<Variable, Anchor> variables = new HashMap<>();
    private final Map<Variable, Assignment> assignments = new HashMap<>();
    private final Map<Integer, Integer> narrowestBySize = new HashMap<>();

    Anchors(TileKernel kernel, GroupProducts groupProducts) {
        this.groupProducts = groupProducts;
        warps = kernel.warps();
        List<Statement> all = Statement.flatten(kernel.body());
        for (Statement statement : all) {
            statement
                    .window()
                    .map(Window::type)
                    .ifPresent(t -> narrowestBySize.merge(t.size(), t.element().bytes(), Math::min));
        }
        for (int round = 0; round < ROUNDS; round++) {
            spread(kernel.body());
            assignments.forEach((variable, assignment) -> variables.put(variable, assignment.anchor));
        }
        for (Statement statement : all) {
            if (statement instanceof Statement.Assign assign) {
                variables.computeIfAbsent(assign.variable(), variable -> fallback(variable.type()));
            }
        }
        spread(kernel.body());
    }

    /** The one layout in which a value is computed, unless it is free. */
    Optional<Layout> home(Value value) {
        return Optional.ofNullable(values.get(value)).map(Anchor::layout);
    }

    Layout of(Variable variable) {
        return Objects.requireNonNull(variables.get(variable)).layout;
    }

    /** The layout in which to take a value when any would do. */
    Layout preferred(Value value) {
        return strongestOrFallback(List.of(value)).layout;
    }

    /** The preferred layout, unless its stores would fill only part of each memory sector. */
    Layout forStore(Value value) {
        Layout layout = preferred(value);
        TileType type = value.type();
        int sector = (SECTOR_BYTES / type.element().bytes() - 1)
                & (type.rank() == 0 ? 0 : type.shape().getLast() - 1);
        int vector = Addressing.MAX_BYTES / type.element().bytes();
        int together = (Math.min(layout.vector(), vector) - 1) | Bits.union(layout.lanes());
        if ((sector & ~together) == 0
                || layout.registerCount() <= 2
                || home(value).isEmpty()) {
            return layout;
        }
        boolean withinWarps = (sector & Bits.union(layout.warps())) == 0;
        return withinWarps ? Blocked.nearest(type, vector, sector, layout) : Blocked.of(type, vector, warps);
    }

    /** Atomics move one element a thread, and cost by the sector: lanes take neighbours. */
    Layout forAtomic(Value value) {
        return Blocked.of(value.type(), 1, warps);
    }

    private void spread(List<Statement> body) {
        values.clear();
        assignments.clear();
        visit(body, 0);
    }

    private void visit(List<Statement> statements, int depth) {
        for (Statement statement : statements) {
            switch (statement) {
                case Statement.Define define -> anchor(define).ifPresent(anchor -> values.put(define.result(), anchor));
                case Statement.Assign assign ->
                    strongest(List.of(assign.value()))
                            .ifPresent(anchor -> assignments.merge(
                                    assign.variable(),
                                    new Assignment(anchor, depth),
                                    (a, b) -> b.rank() >= a.rank() ? b : a));
                case Statement.Scan scan -> {
                    Anchor anchor = strongestOrFallback(scan.elements());
                    Anchor total = anchor.with(anchor.layout.without(
                            Bits.axis(scan.elements().getFirst().type(), scan.axis())));
                    Stream.concat(scan.inclusive().stream(), scan.exclusive().stream())
                            .forEach(v -> values.put(v, anchor));
                    scan.total().forEach(value -> values.put(value, total));
                }
                case Statement.Loop loop -> visit(loop.body(), depth + 1);
                case Statement.Branch branch -> {
                    visit(branch.otherwise(), depth);
                    visit(branch.then(), depth);
                }
                case Statement.Store _,
                        Statement.Atomic _,
                        Statement.Print _,
                        Statement.Allocate _,
                        Statement.Write _,
                        Statement.Stage _ -> {}
            }
        }
    }

    private Optional<Anchor> anchor(Statement.Define define) {
        TileType type = define.result().type();
        return switch (define.operation()) {
            case Operation.Apply _, Operation.Cast _ -> strongest(define.operands());
            case Operation.Reshape _, Operation.Transpose _ ->
                strongest(define.operands())
                        .flatMap(a ->
                                View.of(define.operation(), type).map(view -> a.with(view.resultLayout(a.layout))));
            case Operation.Arrange(Value _, int vector, List<Integer> split) ->
                Optional.of(new Anchor(
                        split.isEmpty()
                                ? Blocked.of(type, vector, warps)
                                : Blocked.withWarps(type, vector, Blocked.split(type, split, warps)),
                        true));
            case Operation.Reduce(Value source, int axis, Primitive _) -> {
                Anchor anchor = strongestOrFallback(List.of(source));
                yield Optional.of(anchor.with(anchor.layout.without(Bits.axis(source.type(), axis))));
            }
            case Operation.Mma mma ->
                Optional.of(new Anchor(
                        groupProducts
                                .of(define.result())
                                .map(GroupProducts.Product::layout)
                                .orElseGet(() -> product(mma, type)),
                        true));
            case Operation.Get(Variable variable) -> Optional.ofNullable(variables.get(variable));
            case Operation.Constant _,
                    Operation.BlockIndex _,
                    Operation.Size _,
                    Operation.Scalar _,
                    Operation.Iota _,
                    Operation.Broadcast _,
                    Operation.Load _,
                    Operation.Read _ -> Optional.empty();
        };
    }

    /** Keeps the split over warps of whichever operand has a usable one. */
    private Layout product(Operation.Mma mma, TileType type) {
        if (!mma.warps().isEmpty()) {
            return Fragments.accumulator(type, Blocked.split(type, mma.warps(), warps));
        }
        Stream<Optional<List<Integer>>> splits = Stream.of(
                asked(mma.accumulator()).map(Layout::warps),
                asked(mma.a()).map(layout -> Fragments.warpsFromA(mma.a().type(), type, layout)),
                asked(mma.b()).map(layout -> Fragments.warpsFromB(mma.b().type(), type, layout)));
        Layout fallback = Fragments.accumulator(type, warps);
        int idle = Collections.frequency(fallback.warps(), 0);
        return splits.flatMap(Optional::stream)
                .filter(split -> Collections.frequency(split, 0) <= idle && Fragments.canSplit(type, split))
                .findFirst()
                .map(split -> Fragments.accumulator(type, split))
                .orElse(fallback);
    }

    private Optional<Layout> asked(Value value) {
        return strongest(List.of(value)).filter(Anchor::asked).map(Anchor::layout);
    }

    private Optional<Anchor> strongest(List<Value> candidates) {
        return candidates.stream()
                .map(values::get)
                .filter(Objects::nonNull)
                .reduce((a, b) -> b.asked && !a.asked ? b : a);
    }

    private Anchor strongestOrFallback(List<Value> candidates) {
        return strongest(candidates)
                .orElseGet(() -> fallback(candidates.getFirst().type()));
    }

    /** Tiles of one size share a default, wide enough for 16-byte accesses to their narrowest tensor. */
    private Anchor fallback(TileType type) {
        int bytes = narrowestBySize.getOrDefault(
                type.size(), Math.max(2, type.element().bytes()));
        return new Anchor(Blocked.of(type, Addressing.MAX_BYTES / bytes, warps), false);
    }
}
