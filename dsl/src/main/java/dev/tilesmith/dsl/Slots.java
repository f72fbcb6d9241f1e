package dev.tilesmith.dsl;

import dev.tilesmith.dsl.Sequences.Sequence;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Entries that {@link Sequences} share out by their lengths, in order and with a few to spare. */
public final class Slots {
    private final Dim count;
    private final Function<Sequence, Tile> first;
    private final UnaryOperator<Tile> owner;

    Slots(Dim count, Function<Sequence, Tile> first, UnaryOperator<Tile> owner) {
        this.count = count;
        this.first = first;
        this.owner = owner;
    }

    /** How many there are. It follows from the dimensions, so it can size a tensor or a grid. */
    public Dim count() {
        return count;
    }

    /** The first of a sequence's own. */
    public Tile first(Sequence sequence) {
        return first.apply(sequence);
    }

    /** The sequence that has a slot, or that a spare one follows. */
    public Tile owner(Tile slot) {
        return owner.apply(slot);
    }
}
