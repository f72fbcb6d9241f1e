package dev.tilesmith.dsl;

import dev.tilesmith.ir.DType;
import java.util.function.Consumer;
import java.util.function.Function;

/** A batch of sequences of one length, or sequences of any lengths packed end to end. */
public final class Sequences {
    private final Dim batch;
    private final Dim time;
    private final Dim count;
    private final Tensor offsets;

    /**
     * One sequence.
     *
     * @param number its index into states
     * @param batch its index on the batch axis
     * @param time its steps on the time axis
     */
    public record Sequence(Tile number, Tile batch, Interval time) {}

    Sequences(Dim batch, Dim time, Dim count, Tensor offsets) {
        this.batch = batch;
        this.time = time;
        this.count = count;
        this.offsets = offsets;
    }

    public Dim count() {
        return count;
    }

    /** Whether the call gives {@code cu_seqlens}, so that their lengths may differ. */
    public boolean arePacked() {
        return offsets.isPresent();
    }

    /** The mean length of a sequence. */
    public Dim meanLength() {
        return batch.times(time).ceilDiv(count);
    }

    public Sequence get(Tile number) {
        if (!offsets.isPresent()) {
            return new Sequence(number, number, time.all());
        }
        Tile start = offset(number);
        return new Sequence(
                number,
                Tile.of(0),
                new Interval(time, start, offset(number.add(1)).sub(start).max(0), false));
    }

    /** One slot for each run of {@code steps} that a sequence begins, and one if it is empty. */
    public Slots slots(Dim steps) {
        return shareOut(steps, 1);
    }

    /** One slot for each border between two such runs. Short sequences cost none. */
    public Slots borders(Dim steps) {
        return shareOut(steps, 0);
    }

    private Slots shareOut(Dim steps, int extra) {
        Dim whole = time.div(steps);
        Function<Sequence, Tile> first = sequence -> (offsets.isPresent()
                        ? sequence.time.lowest().div(steps.value())
                        : sequence.number.mul(whole.value()))
                .add(sequence.number.mul(extra));
        return new Slots(extra == 0 ? batch.times(whole) : batch.times(whole).plus(count), first, slot -> {
            if (!offsets.isPresent()) {
                return slot.div(whole.value().add(extra));
            }
            if (extra == 0) {
                return search(first, slot, Tile.of(0), count);
            }
            // With a slot of its own for each, a sequence's number is close to those of its slots.
            Tile lowest = slot.sub(whole.value()).max(0);
            return search(first, slot, lowest, whole.plus(1).min(count));
        });
    }

    /** The last sequence whose first slot is at most {@code slot}, among some candidates. */
    private Tile search(Function<Sequence, Tile> first, Tile slot, Tile from, Dim candidates) {
        Var low = new Var(from), high = new Var(from.add(candidates.value()).min(count.value()));
        Tile halvings = candidates.value().log().div(Math.log(2)).to(DType.I32).add(2);
        Consumer<Tile> halve = _ -> {
            Tile middle = low.get().add(high.get().sub(low.get()).div(2));
            Tile reached = first.apply(get(middle)).le(slot);
            low.set(reached.select(middle, low.get()));
            high.set(reached.select(high.get(), middle));
        };
        Trace.current().loop(halvings, 1, false, halve);
        return low.get();
    }

    /** The runtime refuses bad offsets. Clamping keeps memory safe if they change after that check. */
    private Tile offset(Tile number) {
        return offsets.load(number).to(DType.I32).max(0).min(time.value());
    }
}
