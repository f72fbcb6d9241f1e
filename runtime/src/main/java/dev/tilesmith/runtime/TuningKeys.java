package dev.tilesmith.runtime;

import dev.tilesmith.autotune.TuningKey;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.plan.Addressing;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Specialization;
import dev.tilesmith.runtime.Frame.Slot;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Decides which calls share a tuning winner. Optional outputs make no difference. */
final class TuningKeys {
    private TuningKeys() {}

    static TuningKey of(Program program, Frame frame) {
        String name = program.signature().name();
        Map<String, Integer> values = new LinkedHashMap<>();
        Specialization complete = frame.binding().complete();
        program.tuningKey(complete).forEach((part, value) -> values.put(part, number(name, part, value)));
        Map<String, String> dtypes = new LinkedHashMap<>();
        complete.tensors().forEach((tensor, type) -> dtypes.put(tensor, type.toString()));
        return new TuningKey(name, values, dtypes, shapeClass(program, frame).toString());
    }

    /** Which optional inputs are present shows in the key's types. */
    private static ShapeClass shapeClass(Program program, Frame frame) {
        Specialization specialization = frame.binding().specialization();
        List<String> alignments = new ArrayList<>();
        for (Slot slot : frame.slots()) {
            int bytes = slot.addressing().vector() * slot.dtype().bytes();
            if (slot.dtype().isFloat()
                    && bytes < Addressing.MAX_BYTES
                    && !slot.spec().isOptionalOutput()) {
                alignments.add(slot.name() + ":align" + bytes);
            }
        }
        Map<String, Long> sizes = new LinkedHashMap<>();
        program.signature()
                .sizeClasses()
                .forEach((size, expr) -> sizes.put(size, powerOfTwo(expr.evaluate(frame.dimensions()))));
        return new ShapeClass(specialization.dimensions(), specialization.options(), alignments, sizes);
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
                        "%s: tuning key %s is %s; make it an integer or a boolean".formatted(program, part, value));
        };
    }
}
