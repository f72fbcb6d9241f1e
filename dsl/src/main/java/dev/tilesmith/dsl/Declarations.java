package dev.tilesmith.dsl;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Expr;
import dev.tilesmith.plan.Signature;
import dev.tilesmith.plan.TensorSpec.Role;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Collects what a {@link Program}'s constructor declares into its {@link Signature}. */
final class Declarations {
    private static final String OFFSETS = "cu_seqlens";
    private static final String SEQUENCE_COUNT = "N";

    private final String program;
    private final String description;
    private final Set<String> names = new HashSet<>();
    private final List<Tensor> tensors = new ArrayList<>();
    private final List<String> fixed = new ArrayList<>();
    private final Map<String, Expr> runTime = new LinkedHashMap<>();
    private final Map<String, Expr> derived = new LinkedHashMap<>();
    private final List<Signature.Divisibility> divisibilities = new ArrayList<>();
    private final Map<String, Long> limits = new LinkedHashMap<>();
    private final List<String> scalars = new ArrayList<>();
    private final List<String> flags = new ArrayList<>();
    private final Map<String, Expr> sizeClasses = new LinkedHashMap<>();
    private Signature.@Nullable Packing packing;
    private @Nullable Signature signature;

    Declarations(String program, String description) {
        this.program = program;
        this.description = description;
    }

    Dim dimension(String name, boolean isFixed) {
        Dim dim = new Dim(new Expr.Dimension(claim(name)));
        if (isFixed) {
            fixed.add(name);
        } else {
            runTime.put(name, dim.expr());
        }
        return dim;
    }

    void limit(String name, long limit) {
        limits.put(name, limit);
    }

    Dim grouped(String name, List<Dim> counts) {
        derived.put(name, counts.stream().reduce(Dim::max).orElseThrow().expr());
        counts.forEach(count -> divisibilities.add(new Signature.Divisibility(count.toString(), name)));
        return dimension(name, counts.stream().allMatch(count -> fixed.contains(count.toString())));
    }

    Sequences sequences(Dim batch, Dim time) {
        Dim count = dimension(SEQUENCE_COUNT, false);
        packing = new Signature.Packing(OFFSETS, batch.toString(), time.toString(), SEQUENCE_COUNT);
        Tensor offsets = tensor(OFFSETS, Role.IN, List.of(count.plus(1)))
                .type(DType.I64, DType.I32)
                .optional();
        return new Sequences(batch, time, count, offsets);
    }

    Tensor tensor(String name, Role role, List<Dim> shape) {
        Tensor tensor = new Tensor(claim(name), role, shape);
        tensors.add(tensor);
        return tensor;
    }

    Scalar scalar(String name) {
        scalars.add(claim(name));
        return new Scalar(name);
    }

    Flag flag(String name) {
        flags.add(claim(name));
        return new Flag(name);
    }

    void sizeClass(String name, Dim size) {
        sizeClasses.put(Author.checkName(name), size.expr());
    }

    synchronized Signature signature() {
        if (signature == null) {
            signature = new Signature(
                    program,
                    description,
                    tensors.stream().map(Tensor::spec).toList(),
                    List.copyOf(fixed),
                    Collections.unmodifiableMap(derived),
                    List.copyOf(divisibilities),
                    Collections.unmodifiableMap(limits),
                    packing,
                    List.copyOf(scalars),
                    List.copyOf(flags),
                    Collections.unmodifiableMap(sizeClasses.isEmpty() ? runTime : sizeClasses));
        }
        return signature;
    }

    private synchronized String claim(String name) {
        if (signature != null) {
            throw new TraceException("'" + name + "' is declared too late; make it a field of the program");
        }
        if (!names.add(Author.checkName(name))) {
            throw new TraceException("'" + name + "' is declared twice; rename one");
        }
        return name;
    }
}
