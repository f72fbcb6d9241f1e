package dev.tilesmith.runtime;

import dev.tilesmith.autotune.TuningKey;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.plan.Addressing;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Specialization;
import dev.tilesmith.runtime.Frame.Slot;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;

/** Decides which calls share a tuning winner. */
final class TuningKeys {
  private TuningKeys() {}

  static TuningKey of(Program program, Frame frame) {
    String name = program.signature().name();
    Map<String, Integer> values = new LinkedHashMap<>();
    program
        .tuningKey(frame.binding().specialization())
        .forEach((part, value) -> values.put(part, number(name, part, value)));
    Map<String, String> dtypes = new LinkedHashMap<>();
    frame.slots().forEach(slot -> dtypes.put(slot.name(), slot.dtype().toString()));
    return new TuningKey(name, values, dtypes, shapeClass(program, frame));
  }

  /**
   * For example {@code D=60 reverse x:align8 length<=4096}. Which optional tensors are present
   * shows in the key's types.
   */
  private static String shapeClass(Program program, Frame frame) {
    Specialization specialization = frame.binding().specialization();
    StringJoiner parts = new StringJoiner(" ");
    new TreeMap<>(specialization.dimensions()).forEach((dim, size) -> parts.add(dim + "=" + size));
    new TreeSet<>(specialization.options()).forEach(parts::add);
    for (Slot slot : frame.slots()) {
      int bytes = slot.addressing().vector() * slot.dtype().bytes();
      if (slot.dtype().isFloat() && bytes < Addressing.MAX_BYTES) {
        parts.add(slot.name() + ":align" + bytes);
      }
    }
    program
        .signature()
        .sizeClasses()
        .forEach(
            (size, expr) -> parts.add(size + "<=" + powerOfTwo(expr.evaluate(frame.dimensions()))));
    return parts.toString();
  }

  private static long powerOfTwo(long size) {
    return size <= 1 ? 1 : Long.highestOneBit(size - 1) << 1;
  }

  private static int number(String program, String part, Object value) {
    return switch (value) {
      case Boolean flag -> flag ? 1 : 0;
      case Integer _, Long _ -> Math.toIntExact(((Number) value).longValue());
      default ->
          throw new InputException(
              "%s: tuning key %s is %s; make it an integer or a boolean"
                  .formatted(program, part, value));
    };
  }
}
