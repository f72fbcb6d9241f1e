package dev.tilesmith.samples.linear;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;

/** Keeps the states with which a sweep enters each run of {@code period} steps. */
record Snapshots(LinearPass pass, Role reading, Tensor states, Dim period) implements Sweep.Witness {
    @Override
    public void beforeChunk(Sweep.Block block, Span steps, Var state, UniformDecay decay) {
        Head head = block.head();
        int chunks = period.size() / steps.size();
        Tile index = steps.index(), next = index.add(1);
        Tile due = reading == Role.READER
                ? index.rem(chunks).eq(0)
                : next.rem(chunks)
                        .eq(0)
                        .or(next.eq(head.time().tiles(steps.size()).count()));
        Tile slot = pass.sequences.slots(period).first(head.sequence()).add(index.div(chunks));
        Runnable store = () -> states.store(state.get(), slot, head.index(), block.rows(), block.keys());
        if (chunks == 1) {
            store.run();
        } else {
            head.p().when(due, store);
        }
    }
}
