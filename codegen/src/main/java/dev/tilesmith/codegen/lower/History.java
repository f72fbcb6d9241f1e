package dev.tilesmith.codegen.lower;

import dev.tilesmith.ir.Location;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TensorRef;
import dev.tilesmith.ir.TileKernel;
import dev.tilesmith.ir.Value;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The values, variables, buffers and stores that cannot be worked out ahead of a loop's iteration, since they depend on
 * an earlier one, or on memory that the kernel changes.
 */
final class History {
    private final Set<Object> affected = new HashSet<>();
    private final List<TensorRef> stored;
    private final List<Statement.Stage> prefetched;

    History(TileKernel kernel, Statement.Loop loop) {
        prefetched = loop.staged();
        List<Statement> all = Statement.flatten(kernel.body());
        stored = all.stream()
                .filter(Statement.Store.class::isInstance)
                .flatMap(store -> store.window().stream())
                .map(window -> window.tensor())
                .toList();
        // What the loop changes outlives an iteration if it was declared before the loop.
        Statement.flatten(loop.body()).stream().flatMap(History::targets).forEach(affected::add);
        affected.retainAll(all.stream()
                .takeWhile(statement -> !statement.equals(loop))
                .flatMap(History::targets)
                .toList());
        int before;
        do {
            before = affected.size();
            spread(kernel.body(), false);
        } while (affected.size() > before);
    }

    boolean affects(Object thing) {
        return affected.contains(thing);
    }

    /** The variable or buffer that a statement reads. */
    static Optional<Object> source(Statement statement) {
        return Optional.ofNullable(
                switch (statement) {
                    case Statement.Define(Value _, Operation.Get get, Location _) -> get.variable();
                    case Statement.Define(Value _, Operation.Read read, Location _) ->
                        read.part().buffer();
                    default -> null;
                });
    }

    private void spread(List<Statement> statements, boolean underAffectedControl) {
        for (Statement statement : statements) {
            boolean isAffected = underAffectedControl
                    || statement.operands().stream().anyMatch(this::affects)
                    || source(statement).filter(this::affects).isPresent()
                    || readsChangingMemory(statement);
            if (isAffected) {
                targets(statement).forEach(affected::add);
            }
            statement.bodies().forEach(body -> spread(body, isAffected));
        }
    }

    /** An output that is stored in place may be any input of its type. */
    private boolean readsChangingMemory(Statement statement) {
        return !(statement instanceof Statement.Store)
                && !prefetched.contains(statement)
                && statement.window().stream()
                        .map(window -> window.tensor())
                        .anyMatch(read -> stored.stream()
                                .anyMatch(t -> t.equals(read) || (t.inPlace() && t.element() == read.element())));
    }

    private static Stream<?> targets(Statement statement) {
        return switch (statement) {
            case Statement.Define define -> Stream.of(define.result());
            case Statement.Assign assign -> Stream.of(assign.variable());
            case Statement.Allocate allocate -> Stream.of(allocate.buffer());
            case Statement.Write write -> Stream.of(write.target().buffer());
            case Statement.Stage stage -> Stream.of(stage.buffer());
            case Statement.Loop loop -> Stream.of(loop.index());
            case Statement.Scan scan -> scan.results().stream();
            case Statement.Store store -> Stream.of(store);
            case Statement.Atomic _, Statement.Print _, Statement.Branch _ -> Stream.empty();
        };
    }
}
