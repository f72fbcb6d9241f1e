package dev.tilesmith.dsl;

import dev.tilesmith.ir.DType;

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

  /** Room for one entry per {@code steps} steps of every sequence, however they are packed. */
  public Dim slots(Dim steps) {
    return batch.times(time.div(steps)).plus(count);
  }

  /** The first of a sequence's own entries among those {@link #slots}. It has at least one. */
  public Tile firstSlot(Tile number, Dim steps) {
    Tile before =
        offsets.isPresent()
            ? offset(number).div(steps.value())
            : number.mul(time.div(steps).value());
    return before.add(number);
  }

  /**
   * The sequence whose entries include a slot. A slot may also be spare, past its owner's last
   * step.
   */
  public Tile owner(Tile slot, Dim steps) {
    if (!offsets.isPresent()) {
      return slot.div(time.div(steps).plus(1).value());
    }
    Var low = new Var(Tile.of(0)), high = new Var(count.value());
    Tile halvings = count.value().log().div(Math.log(2)).to(DType.I32).add(2);
    Trace.current()
        .loop(
            halvings,
            1,
            false,
            _ -> {
              Tile middle = low.get().add(high.get().sub(low.get()).div(2));
              Tile reached = firstSlot(middle, steps).le(slot);
              low.set(reached.select(middle, low.get()));
              high.set(reached.select(high.get(), middle));
            });
    return low.get();
  }

  /**
   * The runtime refuses bad offsets. Clamping keeps memory safe if they change after that check.
   */
  private Tile offset(Tile number) {
    return offsets.load(number).to(DType.I32).max(0).min(time.value());
  }
}
