package dev.tilesmith.dsl;

import dev.tilesmith.plan.Plan;
import dev.tilesmith.plan.Signature;
import dev.tilesmith.plan.Specialization;
import dev.tilesmith.plan.TensorSpec.Role;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Kernels that run in order on a set of named tensors. A subclass declares its dimensions and tensors as fields, and
 * launches its kernels in {@link #plan(PlanBuilder)}, which is traced once for each specialization and configuration.
 * For a single kernel, extend {@link Kernel}.
 */
public abstract class Program {
    private final Declarations declared;

    protected Program(String name, String description) {
        declared = new Declarations(Author.checkName(name), description);
    }

    /** Launches the kernels. */
    protected abstract void plan(PlanBuilder plan);

    /** The name and value of each part of the tuning cache's key. By default, the fixed dimensions. */
    protected List<Map.Entry<String, Object>> key() {
        return PlanBuilder.current().specialization().dimensions().entrySet().stream()
                .map(dimension -> Map.<String, Object>entry(dimension.getKey(), dimension.getValue()))
                .toList();
    }

    /** A dimension that is a run-time argument: a new value compiles nothing. */
    protected final Dim dim(String name) {
        return declared.dimension(name, false);
    }

    /** A dimension that is compiled in, so that {@link Dim#size} knows it. */
    protected final Dim fixed(String name) {
        return declared.dimension(name, true);
    }

    /** A fixed dimension whose values over {@code limit} are refused. */
    protected final Dim fixed(String name, long limit) {
        declared.limit(name, limit);
        return fixed(name);
    }

    /** The largest of some head counts. Each must divide it: consecutive groups share a head. */
    protected final Dim grouped(String name, Dim... counts) {
        return declared.grouped(name, List.of(counts));
    }

    /** Declares the optional input {@code cu_seqlens} and the dimension {@code N}. */
    protected final Sequences sequences(Dim batch, Dim time) {
        return declared.sequences(batch, time);
    }

    /** An input of any floating-point type, until {@link Tensor#type} or its like says otherwise. */
    protected final Tensor in(String name, Dim... shape) {
        return declared.tensor(name, Role.IN, List.of(shape));
    }

    /** An output, F32 until said otherwise. The program writes all of it. */
    protected final Tensor out(String name, Dim... shape) {
        return declared.tensor(name, Role.OUT, List.of(shape));
    }

    /** A tensor that is changed in place. */
    protected final Tensor inOut(String name, Dim... shape) {
        return declared.tensor(name, Role.IN_OUT, List.of(shape));
    }

    /** An output that is present only when a backward pass will follow. */
    protected final Tensor saved(String name, Dim... shape) {
        return declared.tensor(name, Role.SAVED, List.of(shape));
    }

    /** The output "d" + name, with an input's shape and type, present when the input is. */
    protected final Tensor gradient(Tensor input) {
        return declared.tensor("d" + input.name(), Role.OUT, input.shape())
                .typeOf(input)
                .presentWith(input);
    }

    /** An optional floating-point argument. */
    protected final Scalar scalar(String name) {
        return declared.scalar(name);
    }

    /** A compile-time switch, off by default. */
    protected final Flag flag(String name) {
        return declared.flag(name);
    }

    /**
     * Keeps a separate tuning winner for each power of two of {@code size}. A program that never calls this has one
     * such class for each run-time dimension.
     */
    protected final void sizeClass(String name, Dim size) {
        declared.sizeClass(name, size);
    }

    public final Signature signature() {
        return declared.signature();
    }

    /** The tuning cache's key for a call, apart from the tensors' types. */
    public final Map<String, Object> tuningKey(Specialization specialization) {
        Map<String, Object> key = new LinkedHashMap<>();
        new PlanBuilder(signature(), specialization, Map.of())
                .run(_ -> key().forEach(part -> key.put(part.getKey(), part.getValue())));
        return Collections.unmodifiableMap(key);
    }

    /**
     * Traces the first configuration that agrees with {@code choices}: the default one, if it is empty.
     *
     * @throws dev.tilesmith.plan.InputException if there is none
     */
    public final Plan trace(Specialization specialization, Map<String, Integer> choices) {
        return new SearchSpace(this, specialization).first(choices);
    }

    /** Traces every configuration, the default one first. */
    public final List<Plan> traceAll(Specialization specialization) {
        return traceAll(specialization, Map.of());
    }

    /** Traces every configuration that agrees with {@code choices}, of which there must be one. */
    public final List<Plan> traceAll(Specialization specialization, Map<String, Integer> choices) {
        return new SearchSpace(this, specialization).all(choices);
    }
}
