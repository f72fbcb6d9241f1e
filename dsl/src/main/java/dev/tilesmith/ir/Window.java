package dev.tilesmith.ir;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A tile's worth of a tensor, with one range for each of the tensor's axes. */
public record Window(TensorRef tensor, List<Range> ranges) {
  /**
   * Element {@code i} of {@code size} lies at {@code start + step * i}, and exists if {@code from
   * <= i < to}. An absent bound always holds; one that is present may lie outside the tile.
   *
   * @param step 1 or -1
   */
  public record Range(Value start, int size, int step, @Nullable Value from, @Nullable Value to) {
    @Override
    public String toString() {
      return start
          + (size == 1 ? "" : (step > 0 ? " +" : " -") + size)
          + (from == null ? "" : " from " + from)
          + (to == null ? "" : " to " + to);
    }
  }

  public TileType type() {
    return new TileType(tensor.element(), ranges.stream().map(Range::size).toList());
  }

  /** The 32-bit scalars that place it. */
  public List<Value> operands() {
    return ranges.stream()
        .flatMap(r -> Stream.of(r.start(), r.from(), r.to()))
        .filter(Objects::nonNull)
        .toList();
  }

  @Override
  public String toString() {
    return tensor.name() + ranges;
  }
}
