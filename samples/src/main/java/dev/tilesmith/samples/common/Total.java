package dev.tilesmith.samples.common;

import dev.tilesmith.dsl.Coordinate;
import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.ir.DType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An output to which several blocks contribute: those that share out a head's rows, and those of the heads that share
 * an input. Each stores its own term, and a later kernel adds them in a fixed order. With only one term there is no
 * workspace and no such kernel.
 */
public final class Total {
    private static final int TILE_ELEMENTS = 1024;

    private final PlanBuilder plan;
    private final Tensor output;
    private final Dim parts;
    private final int headAxis;
    private final Dim group;
    private final @Nullable Tensor terms;

    /**
     * Declares the terms.
     *
     * @param parts how many terms each head has
     * @param heads how many heads contribute; the output may have fewer
     */
    public Total(PlanBuilder plan, Tensor output, DType termType, Dim parts, int headAxis, Dim heads) {
        this.plan = plan;
        this.output = output;
        this.parts = parts;
        this.headAxis = headAxis;
        Dim ownHeads = output.shape().get(headAxis);
        group = ownHeads.equals(heads) ? Dim.of(1) : heads.div(ownHeads);
        List<Dim> shape = new ArrayList<>(output.shape());
        shape.set(headAxis, heads);
        shape.addFirst(parts);
        boolean single = parts.times(group).isFixed() && parts.times(group).size() == 1;
        terms = single ? null : plan.workspace(output.name() + "_terms", termType, shape.toArray(Dim[]::new));
    }

    public void store(Tile term, Tile part, Coordinate... at) {
        if (terms == null) {
            output.store(term, at);
        } else {
            terms.store(term, Stream.concat(Stream.of(part), Stream.of(at)).toArray(Coordinate[]::new));
        }
    }

    /** Launches the sum. Call it after the kernel that stores the terms. */
    public void finish() {
        Tensor stored = terms;
        if (stored != null) {
            plan.launch("sum_" + output.name(), p -> sum(p, stored));
        }
    }

    /** Outputs are [B, T, heads, width], [B, T, heads] or [heads, V, V]: a tile is a run of axis 1. */
    private void sum(KernelBuilder p, Tensor stored) {
        p.warps(4);
        p.stages(8);
        List<Dim> shape = output.shape();
        int last = shape.size() - 1;
        Coordinate[] at = new Coordinate[shape.size()];
        Tile head = p.grid(shape.get(headAxis));
        at[headAxis] = head;
        int width = headAxis == last ? 1 : Math.min(shape.get(last).paddedSize(), TILE_ELEMENTS);
        Span rows = p.grid(shape.get(1), Math.min(TILE_ELEMENTS / width, 128));
        at[1] = rows;
        Tile zeros = p.zeros(rows);
        if (headAxis != last) {
            Span columns = p.grid(shape.get(last), width);
            at[last] = columns;
            zeros = p.zeros(rows, columns);
        }
        if (headAxis != 0) {
            at[0] = p.grid(shape.getFirst());
        }
        Var sum = p.var(zeros);
        p.pipelined(parts.times(group).tiles(1), term -> {
            List<Coordinate> from = new ArrayList<>(List.of(at));
            from.set(headAxis, head.mul(group.value()).add(term.index().rem(group.value())));
            from.addFirst(term.index().div(group.value()));
            sum.set(sum.get().add(stored.stage(from.toArray(Coordinate[]::new)).load()));
        });
        output.store(sum.get(), at);
    }
}
