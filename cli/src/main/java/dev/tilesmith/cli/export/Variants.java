package dev.tilesmith.cli.export;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Binding;
import dev.tilesmith.plan.Expr;
import dev.tilesmith.plan.Signature;
import dev.tilesmith.plan.Specialization;
import dev.tilesmith.plan.TensorSpec;
import dev.tilesmith.samples.Pass;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The ways in which one model calls a program: with and without each state and scalar, packed or not, saving for a
 * backward pass or not. Each is a specialization, with kernels of its own.
 */
final class Variants {
    private Variants() {}

    /** The variants of a pass, by {@link #name}. They save only if {@code training}. */
    static Map<String, Pass> of(Pass pass, boolean training) {
        Signature signature = pass.program().signature();
        Map<String, Pass> variants = new LinkedHashMap<>();
        for (Map<String, Binding.Given> inputs : inputs(pass)) {
            for (Set<String> options : options(pass)) {
                for (boolean save : training ? List.of(false, true) : List.of(false)) {
                    Pass variant = new Pass(pass.program(), Binding.of(signature, inputs, options, save));
                    variants.putIfAbsent(name(variant), variant);
                }
            }
        }
        return variants;
    }

    /** Such as {@code hgrn.forward D=64 g:bf16 ht:f32 o:bf16 x:bf16}. The loader forms it too. */
    static String name(Pass pass) {
        Specialization variant = pass.binding().specialization();
        StringJoiner parts = new StringJoiner(" ").add(pass.name());
        new TreeMap<>(variant.dimensions()).forEach((name, size) -> parts.add(name + "=" + size));
        new TreeMap<>(variant.tensors()).forEach((name, type) -> parts.add(name + ":" + type));
        new TreeSet<>(variant.options()).forEach(parts::add);
        return parts.toString();
    }

    /** A pass with and without each optional output. No case says which of them a caller wants. */
    static List<Pass> byOutputs(Pass pass) {
        return subsets(Set.of(), pass.program().signature().optionalOutputs()).stream()
                .map(declined -> new Pass(pass.program(), pass.binding().without(declined)))
                .toList();
    }

    private static List<Map<String, Binding.Given>> inputs(Pass pass) {
        Signature signature = pass.program().signature();
        Signature.Packing packing = signature.packing();
        Map<String, Long> dimensions = new HashMap<>(pass.binding().dimensions());
        if (packing != null) {
            // One sequence is a valid call both packed and not.
            dimensions.putAll(Map.of(packing.batch(), 1L, packing.count(), 1L));
        }
        List<Map<String, Binding.Given>> calls = List.of(Map.of());
        for (TensorSpec spec : signature.tensors()) {
            if (!spec.role().isInput()) {
                continue;
            }
            Set<DType> types = new LinkedHashSet<>(usualTypes(signature, spec));
            DType given = pass.binding().specialization().tensors().get(spec.name());
            var extended = new ArrayList<>(given == null || !types.isEmpty() ? calls : List.of());
            if (given != null) {
                types.add(given);
            }
            for (DType type : types) {
                for (Map<String, Binding.Given> call : calls) {
                    Map<String, Binding.Given> with = new HashMap<>(call);
                    with.put(spec.name(), Binding.Given.of(type, spec.shape(dimensions)));
                    extended.add(with);
                }
            }
            calls = extended;
        }
        return calls;
    }

    /** The types of offsets or of a state, which come and go from call to call; else none. */
    private static List<DType> usualTypes(Signature signature, TensorSpec spec) {
        Signature.Packing packing = signature.packing();
        boolean varies = packing != null
                && spec.optional()
                && (spec.name().equals(packing.offsets())
                        || spec.shape().indexOf(new Expr.Dimension(packing.count())) == 0);
        return varies ? spec.types() : List.of();
    }

    private static List<Set<String>> options(Pass pass) {
        List<String> scalars = pass.program().signature().scalars();
        Set<String> flags = new HashSet<>(pass.binding().specialization().options());
        scalars.forEach(flags::remove);
        return subsets(flags, scalars);
    }

    /** Every set that has all of {@code always} and any of {@code sometimes}. */
    private static List<Set<String>> subsets(Set<String> always, List<String> sometimes) {
        List<Set<String>> choices = new ArrayList<>(List.of(always));
        for (String name : sometimes) {
            for (Set<String> without : List.copyOf(choices)) {
                Set<String> with = new HashSet<>(without);
                with.add(name);
                choices.add(with);
            }
        }
        return choices;
    }
}
