package dev.tilesmith.ir;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** One step of a block. Statements take effect in order, for the whole block at once. */
public sealed interface Statement {
    Location at();

    record Define(Value result, Operation operation, Location at) implements Statement {}

    /** The first assignment, in program order, declares the variable. */
    record Assign(Variable variable, Value value, Location at) implements Statement {}

    /** Writes the elements of the window that exist. A kernel never reads back what it stored. */
    record Store(Window target, Value value, Location at) implements Statement {}

    /**
     * Joins each element into memory by ADD, MIN or MAX, in one indivisible step and in no set order. The kernel
     * touches the tensor in no other way.
     */
    record Atomic(Primitive function, Window target, Value value, Location at) implements Statement {}

    /** Shows a tile on the host back ends. {@code real} has its shape, and is false for padding. */
    record Print(String label, Value value, Value real, Location at) implements Statement {}

    /** Begins a buffer's life. Its elements are undefined. */
    record Allocate(Buffer buffer, Location at) implements Statement {}

    record Write(Buffer.Part target, Value value, Location at) implements Statement {}

    /**
     * Begins the life of a read-only buffer that holds a window, with zeros for elements that do not exist. Directly in
     * a {@link Loop} of several stages, it may be fetched iterations ahead.
     */
    record Stage(Buffer buffer, Window source, Location at) implements Statement {}

    /** Runs the body for {@code index} from 0 up to {@code count}, which may be zero or less. */
    record Loop(Value index, Value count, int stages, List<Statement> body, Location at) implements Statement {
        /** The windows that it may fetch ahead. */
        public List<Stage> staged() {
            return body.stream()
                    .filter(Stage.class::isInstance)
                    .map(Stage.class::cast)
                    .toList();
        }
    }

    record Branch(Value condition, List<Statement> then, List<Statement> otherwise, Location at) implements Statement {}

    /**
     * A scan of tuples along an axis. Each list has one tile for each member of the tuple.
     *
     * @param initial what comes before the first element; the axis has size one
     * @param exclusive for each element, all that comes before it, {@code initial} included
     * @param inclusive the same, joined with the element
     * @param total the last of {@code inclusive}; the axis has size one
     * @param reverse whether the first element is the one with the highest index
     */
    record Scan(
            List<Value> inclusive,
            List<Value> exclusive,
            List<Value> total,
            List<Value> elements,
            List<Value> initial,
            int axis,
            boolean reverse,
            Combiner combiner,
            Location at)
            implements Statement {
        public List<Value> results() {
            return join(inclusive, join(exclusive, total));
        }
    }

    /** An associative function of two tuples of scalars, made of Constant, Apply and Cast alone. */
    record Combiner(List<Value> earlier, List<Value> later, List<Define> body, List<Value> results) {}

    /** The values that it reads itself, leaving aside the statements within it. */
    default List<Value> operands() {
        return switch (this) {
            case Define define -> define.operation().operands();
            case Assign assign -> List.of(assign.value());
            case Store store -> join(store.target().operands(), List.of(store.value()));
            case Atomic atomic -> join(atomic.target().operands(), List.of(atomic.value()));
            case Print print -> List.of(print.value(), print.real());
            case Allocate _ -> List.of();
            case Write write -> join(write.target().blocks(), List.of(write.value()));
            case Stage stage -> stage.source().operands();
            case Loop loop -> List.of(loop.count());
            case Branch branch -> List.of(branch.condition());
            case Scan scan -> join(scan.elements(), scan.initial());
        };
    }

    /** The global memory that it touches. */
    default Optional<Window> window() {
        return switch (this) {
            case Define(Value _, Operation.Load(Window window), Location _) -> Optional.of(window);
            case Store store -> Optional.of(store.target());
            case Atomic atomic -> Optional.of(atomic.target());
            case Stage stage -> Optional.of(stage.source());
            default -> Optional.empty();
        };
    }

    /** The blocks of statements directly within it. */
    default List<List<Statement>> bodies() {
        return switch (this) {
            case Loop loop -> List.of(loop.body());
            case Branch branch -> List.of(branch.then(), branch.otherwise());
            default -> List.of();
        };
    }

    /** The statements and all those within their loops and branches, in program order. */
    static List<Statement> flatten(List<Statement> statements) {
        List<Statement> all = new ArrayList<>();
        for (Statement statement : statements) {
            all.add(statement);
            statement.bodies().forEach(body -> all.addAll(flatten(body)));
        }
        return all;
    }

    private static <T> List<T> join(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
