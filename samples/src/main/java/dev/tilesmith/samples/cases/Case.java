package dev.tilesmith.samples.cases;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.InputException;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * A call, described well enough to draw random inputs for it.
 *
 * @param given the sizes and other fields that were stated, as opposed to left at their default
 * @param lengths the lengths of packed sequences; empty for a plain batch
 * @param heads the head count of each tensor that has fewer than H
 * @param with the optional inputs that are present, for a kernel drawn from its signature
 * @param keyBias how far the keys of one head lean the same way
 * @param dtypes the tensors whose type is not {@code dtype}
 * @param state whether there is an initial state, and a gradient for the final one
 * @param sliced whether each per-step input is the middle third, on its last axis, of a wider tensor
 * @param headFirst whether tensors are stored as [B, H, T, *]
 */
public record Case(
        String name,
        String op,
        Set<String> given,
        Map<String, Long> sizes,
        List<Long> lengths,
        Map<String, Long> heads,
        List<String> gates,
        List<String> with,
        Decay decay,
        double keyBias,
        DType dtype,
        Map<String, DType> dtypes,
        boolean state,
        boolean backward,
        boolean sliced,
        boolean headFirst,
        Map<String, Float> scalars,
        Set<String> flags) {

    /** Reads a list such as {@code B=2,T=512,D=64,state}. */
    public static Case parse(String op, String shape) {
        return CaseReader.read(ShapeList.parse(op, shape));
    }

    /** The value of a size. Packed sequences make one batch row of their total length. */
    public long size(String dimension) {
        if (!lengths.isEmpty() && (dimension.equals("B") || dimension.equals("T"))) {
            return dimension.equals("B")
                    ? 1
                    : lengths.stream().mapToLong(Long::longValue).sum();
        }
        Long size = sizes.get(dimension);
        if (size == null) {
            throw new InputException(op + " needs the size " + dimension + "; add it to the shape");
        }
        return size;
    }

    /** This case with its tensors and options spelled as in {@code names}, rather than in lower case. */
    public Case spelledAs(List<String> names) {
        UnaryOperator<String> spell = word -> names.contains(word)
                ? word
                : names.stream().filter(word::equalsIgnoreCase).findFirst().orElse(word);
        return new Case(
                name,
                op,
                given,
                sizes,
                lengths,
                heads,
                gates,
                with,
                decay,
                keyBias,
                dtype,
                respelled(dtypes, spell),
                state,
                backward,
                sliced,
                headFirst,
                respelled(scalars, spell),
                flags.stream().map(spell).collect(Collectors.toCollection(LinkedHashSet::new)));
    }

    private static <V> Map<String, V> respelled(Map<String, V> values, UnaryOperator<String> spell) {
        Map<String, V> respelled = new LinkedHashMap<>();
        values.forEach((key, value) -> respelled.put(spell.apply(key), value));
        return respelled;
    }

    /** The number of sequences. */
    public long sequences() {
        return lengths.isEmpty() ? size("B") : lengths.size();
    }
}
