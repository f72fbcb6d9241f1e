package dev.tilesmith.samples.linear;

import dev.tilesmith.dsl.Coordinate;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;

/** The recurrence as written, for decoding: the state passes through registers once. */
final class StepByStep {
    private final LinearPass pass;
    private final Span rows, columns;
    private final Head head;

    StepByStep(KernelBuilder p, LinearPass pass) {
        this.pass = pass;
        p.warps(4);
        int width = p.tunable("BV", 64, 32, 16);
        columns = p.grid(pass.valueWidth, Math.min(width, pass.valueWidth.paddedSize()));
        rows = pass.keyWidth.whole();
        head = pass.gridOfHeads(p);
    }

    void run(Tensor o, Tensor ht) {
        Coordinate[] at = {head.number(), head.index(), rows, columns};
        Var state = head.p().var(pass.h0.loadOrZeros(at).padded(0).arrange(4));
        head.p().loop(head.time().tiles(1), step -> {
            // No load follows a sum, so that a step waits for memory only once.
            Tile query = column(pass.q, step);
            state.set(next(state.get(), step));
            Tile output = query.mul(state.get()).sumOver(0);
            o.store(output.mul(pass.scale()), head.at(o, step, columns));
        });
        if (ht.isPresent()) {
            ht.store(state.get(), at);
        }
    }

    private Tile next(Tile state, Span step) {
        Tile next = state;
        for (Tensor gate : pass.keys().gates()) {
            next = next.mul(column(gate, step).exp());
        }
        for (Tensor gate : pass.values().gates()) {
            next = next.mul(row(gate, step).exp());
        }
        next = next.add(column(pass.k, step).mul(row(pass.v, step)));
        if (!pass.variant.isLowRank()) {
            return next;
        }
        Tile a = column(pass.lowRank.getFirst(), step), b = column(pass.lowRank.getLast(), step);
        return next.add(b.mul(a.mul(state).sumOver(0)));
    }

    private Tile column(Tensor tensor, Span step) {
        Tile tile = tensor.load(head.at(tensor, step, rows)).padded(0);
        return Side.isScalar(tensor) ? tile : tile.transpose();
    }

    private Tile row(Tensor tensor, Span step) {
        return tensor.load(head.at(tensor, step, columns)).padded(0);
    }
}
