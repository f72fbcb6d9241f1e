package dev.tilesmith.codegen.lower;

import dev.tilesmith.ir.Location;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TensorRef;
import dev.tilesmith.ir.TileKernel;
import dev.tilesmith.ir.Value;
import dev.tilesmith.ir.Window;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** Finds the stores that need a barrier, since another warp may load or store the same elements. */
final class StoreOrder {
    private final List<Statement.Store> stores = new ArrayList<>();
    private final Map<Value, Long> constants = new HashMap<>();
    private final Map<Value, List<Statement>> users = new HashMap<>();

    /** The tensors with a load that a store of another warp could overtake, or lag behind. */
    private final Set<TensorRef> exposed = new HashSet<>();

    StoreOrder(TileKernel kernel) {
        List<Statement> statements = Statement.flatten(kernel.body());
        for (Statement statement : statements) {
            for (Value operand : Set.copyOf(statement.operands())) {
                users.computeIfAbsent(operand, _ -> new ArrayList<>()).add(statement);
            }
            if (statement instanceof Statement.Store store) {
                stores.add(store);
            } else if (statement instanceof Statement.Define(Value result, Operation.Constant(long bits), Location _)) {
                constants.put(result, bits);
            }
        }
        for (Statement statement : statements) {
            if (statement instanceof Statement.Define(Value tile, Operation.Load(Window window), Location _)
                    && !isStoredBack(tile, window)) {
                exposed.add(window.tensor());
            } else if (statement instanceof Statement.Loop loop) {
                exposeRepeatedLoads(loop);
            }
        }
    }

    /** Whether another warp may not be done with the elements yet. */
    boolean needsBarrierBefore(Statement.Store store, boolean inLoop) {
        TensorRef tensor = store.target().tensor();
        return tensor.inPlace() || exposed.contains(tensor) || mayOverwrite(store, inLoop);
    }

    /** Tracing lets a load follow a store only in a loop's next iteration. */
    boolean needsBarrierAfter(Statement.Store store, boolean inLoop) {
        return inLoop && exposed.contains(store.target().tensor());
    }

    /** Whether each loaded element serves only to compute its successor, whose store therefore waits for it. */
    private boolean isStoredBack(Value tile, Window window) {
        List<Statement> uses = users.getOrDefault(tile, List.of());
        return uses.size() == 1
                && switch (uses.getFirst()) {
                    case Statement.Store store -> store.target().equals(window);
                    case Statement.Define define ->
                        keepsPlaces(define.operation()) && isStoredBack(define.result(), window);
                    default -> false;
                };
    }

    private static boolean keepsPlaces(Operation operation) {
        return operation instanceof Operation.Apply
                || operation instanceof Operation.Cast
                || operation instanceof Operation.Reshape;
    }

    /** A load whose place does not follow the loop's index may meet the store of the iteration before. */
    private void exposeRepeatedLoads(Statement.Loop loop) {
        Set<Value> moving = new HashSet<>(Set.of(loop.index()));
        for (Statement statement : Statement.flatten(loop.body())) {
            if (statement instanceof Statement.Define define) {
                if (define.operands().stream().anyMatch(moving::contains)) {
                    moving.add(define.result());
                } else {
                    define.window().ifPresent(window -> exposed.add(window.tensor()));
                }
            }
        }
    }

    /** In a loop, a store also follows the later statements of the iteration before. */
    private boolean mayOverwrite(Statement.Store store, boolean inLoop) {
        int position = stores.lastIndexOf(store);
        return IntStream.range(0, inLoop ? stores.size() : position)
                .anyMatch(
                        other -> other != position && mayMeet(stores.get(other).target(), store.target()));
    }

    private boolean mayMeet(Window a, Window b) {
        return a.tensor().equals(b.tensor())
                && IntStream.range(0, a.ranges().size())
                        .noneMatch(axis ->
                                areApart(a.ranges().get(axis), b.ranges().get(axis)));
    }

    private boolean areApart(Window.Range a, Window.Range b) {
        Long first = constants.get(a.start()), second = constants.get(b.start());
        return first != null
                && second != null
                && a.step() == 1
                && b.step() == 1
                && (first + a.size() <= second || second + b.size() <= first);
    }
}
