package dev.tilesmith.dsl;

import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TensorRef;
import dev.tilesmith.ir.Window;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Which atomics a GPU has, and the kernel that gives them something to start from. */
final class Atomics {
    private static final int FILL_ROWS = 8, FILL_COLUMNS = 512;

    private Atomics() {}

    static void check(Primitive function, String tensor, DType type) {
        if (!type.isInteger() && !(type == DType.F32 && function == Primitive.ADD)) {
            throw new TraceException(
                    "'%s' is %s, which has no atomic %s; use a tensor of %s, and convert it in a later kernel"
                            .formatted(
                                    tensor,
                                    type,
                                    function.name().toLowerCase(Locale.ROOT),
                                    function == Primitive.ADD ? "f32, i32 or i64" : "i32 or i64"));
        }
    }

    /** Sets a whole tensor to the identity of a function. */
    static void fill(KernelBuilder p, TensorRef tensor, Primitive function) {
        p.warps(4);
        int last = tensor.shape().size() - 1;
        List<Window.Range> ranges = new ArrayList<>();
        for (int axis = last; axis >= 0; axis--) {
            int size = axis == last ? FILL_COLUMNS : axis == last - 1 ? FILL_ROWS : 1;
            ranges.addFirst(p.grid(new Dim(tensor.shape().get(axis)), size).range());
        }
        double identity = switch (function) {
            case MIN -> Double.POSITIVE_INFINITY;
            case MAX -> Double.NEGATIVE_INFINITY;
            default -> 0;
        };
        Window window = new Window(tensor, ranges, null);
        Trace.current()
                .add(new Statement.Store(
                        window, Tile.of(window.type(), identity).value(), Author.location()));
    }
}
