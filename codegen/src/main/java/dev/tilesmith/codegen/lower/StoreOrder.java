package dev.tilesmith.codegen.lower;

import dev.tilesmith.ir.Location;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TileKernel;
import dev.tilesmith.ir.Value;
import dev.tilesmith.ir.Window;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Finds the stores that have to wait at a barrier, since another may touch the same elements. */
final class StoreOrder {
    private final List<Statement.Store> stores = new ArrayList<>();
    private final Map<Value, Long> constants = new HashMap<>();

    StoreOrder(TileKernel kernel) {
        for (Statement statement : Statement.flatten(kernel.body())) {
            if (statement instanceof Statement.Store store) {
                stores.add(store);
            } else if (statement instanceof Statement.Define(Value result, Operation.Constant(long bits), Location _)) {
                constants.put(result, bits);
            }
        }
    }

    /** In a loop, a store also follows the later statements of the iteration before. */
    boolean mayOverwrite(Statement.Store store, boolean inLoop) {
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
