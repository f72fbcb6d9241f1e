package dev.tilesmith.codegen.layout;

import dev.tilesmith.codegen.Target;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TileKernel;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.ir.Value;
import dev.tilesmith.ir.Window;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The layouts of a kernel's values. After {@link Anchors}, each use asks for its operands in the layouts that it needs.
 * An anchored value is converted to those; a free one is computed afresh in each, so a load lands directly where its
 * consumer wants it.
 */
public final class Layouts {
    private final GroupProducts groupProducts;
    private final Anchors anchors;
    private final Layout scalar;
    private final Map<Value, Set<Layout>> wanted = new HashMap<>();

    /** An operand, and the layout in which its user takes it. */
    public record Use(Value value, Layout layout) {}

    public Layouts(TileKernel kernel, Target target) {
        groupProducts = new GroupProducts(kernel, target);
        anchors = new Anchors(kernel, groupProducts);
        scalar = Blocked.consecutive(1, 1, kernel.warps());
        for (Statement statement : Statement.flatten(kernel.body()).reversed()) {
            if (statement instanceof Statement.Define define) {
                computed(define.result()).forEach(layout -> uses(define, layout).forEach(this::want));
            } else {
                uses(statement).forEach(this::want);
            }
        }
    }

    public GroupProducts groupProducts() {
        return groupProducts;
    }

    /** The layout of every scalar: each thread has a copy. */
    public Layout scalar() {
        return scalar;
    }

    /** The layouts in which a value's operation runs. */
    public List<Layout> computed(Value value) {
        Set<Layout> all = wanted.getOrDefault(value, Set.of());
        Predicate<Layout> isServedByAnother = layout -> layout.adjacent().isEmpty()
                && all.stream().anyMatch(other -> !other.equals(layout) && other.matches(layout));
        return anchors.home(value)
                .map(List::of)
                .orElseGet(() -> all.stream().filter(isServedByAnother.negate()).toList());
    }

    /** The further layouts to which it is converted. */
    public List<Layout> converted(Value value) {
        List<Layout> computed = computed(value);
        return wanted.getOrDefault(value, Set.of()).stream()
                .filter(layout -> !computed.contains(layout))
                .toList();
    }

    /** The operands that an operation needs to give its result in a layout, in their own order. */
    public List<Use> uses(Statement.Define define, Layout layout) {
        TileType type = define.result().type();
        Optional<View> view = View.of(define.operation(), type);
        if (view.isPresent()) {
            return List.of(new Use(view.get().source(), view.get().sourceLayout(layout)));
        }
        Optional<GroupProducts.Product> product = groupProducts.of(define.result());
        if (product.isPresent()) {
            return uses(product.get());
        }
        return switch (define.operation()) {
            case Operation.Reduce reduce -> List.of(new Use(reduce.source(), anchors.preferred(reduce.source())));
            case Operation.Mma(Value a, Value b, Value accumulator, List<Integer> _) ->
                List.of(
                        new Use(a, Fragments.operandA(a.type(), type, layout)),
                        new Use(b, Fragments.operandB(b.type(), type, layout)),
                        new Use(accumulator, layout));
            case Operation.Load(Window window) -> uses(window, layout);
            default ->
                define.operands().stream().map(value -> use(value, layout)).toList();
        };
    }

    /** The accumulator, A unless it stays in shared memory, and what places the shared operands. */
    private List<Use> uses(GroupProducts.Product product) {
        Value a = product.mma().a(), sum = product.mma().accumulator();
        List<Use> uses = new ArrayList<>(List.of(new Use(sum, product.layout())));
        if (product.a() == null) {
            uses.add(new Use(a, Fragments.operandA(a.type(), sum.type(), product.layout())));
        }
        product.parts().forEach(part -> part.blocks().forEach(block -> uses.add(use(block, scalar))));
        return uses;
    }

    /** What places a window whose tile has a layout. A thread needs the indices of its own boxes. */
    public List<Use> uses(Window window, Layout layout) {
        Layout boxes = layout.without(window.box().size() - 1);
        return window.operands().stream().map(value -> use(value, boxes)).toList();
    }

    /** The operands that any other statement needs, in their own order. */
    public List<Use> uses(Statement statement) {
        if (statement instanceof Statement.Atomic atomic) {
            Use joined = use(atomic.value(), anchors.forAtomic(atomic.value()));
            return Stream.concat(uses(atomic.target(), joined.layout).stream(), Stream.of(joined))
                    .toList();
        }
        return statement.operands().stream()
                .map(value -> use(
                        value,
                        switch (statement) {
                            case Statement.Assign assign -> anchors.of(assign.variable());
                            case Statement.Store _ -> anchors.forStore(value);
                            case Statement.Print print -> anchors.preferred(print.value());
                            case Statement.Scan scan ->
                                computed((scan.elements().contains(value) ? scan.inclusive() : scan.total()).getFirst())
                                        .getFirst();
                            default -> anchors.preferred(value);
                        }))
                .toList();
    }

    /** A note for {@code Printer}: where a tile is computed, and what it is converted to. */
    public String describe(Value value) {
        if (value.type().size() == 1) {
            return "";
        }
        String instruction = groupProducts.of(value).isPresent() ? "  by wgmma" : "";
        return Stream.concat(
                        computed(value).stream().map(layout -> "  in " + layout.describe(value.type())),
                        converted(value).stream()
                                .filter(layout -> computed(value).stream().noneMatch(layout::matches))
                                .map(layout -> "  converted to " + layout.describe(value.type())))
                .collect(Collectors.joining("", instruction, ""));
    }

    private Use use(Value value, Layout layout) {
        return new Use(value, value.type().size() == 1 ? scalar : layout);
    }

    private void want(Use use) {
        wanted.computeIfAbsent(use.value, _ -> new LinkedHashSet<>()).add(use.layout);
    }
}
