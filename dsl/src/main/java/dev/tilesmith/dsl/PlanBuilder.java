package dev.tilesmith.dsl;

import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TensorRef;
import dev.tilesmith.plan.Binding;
import dev.tilesmith.plan.Launch;
import dev.tilesmith.plan.Plan;
import dev.tilesmith.plan.Signature;
import dev.tilesmith.plan.Specialization;
import dev.tilesmith.plan.TensorSpec;
import dev.tilesmith.plan.Tunable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Puts a program's launches and workspaces together, for one configuration. */
public final class PlanBuilder {
    private static final ScopedValue<PlanBuilder> CURRENT = ScopedValue.newInstance();

    private final Signature signature;
    private final Specialization specialization;
    private final Map<String, Integer> choices;
    private final Map<String, Tunable> tunables = new LinkedHashMap<>();
    private final Map<String, Integer> configuration = new LinkedHashMap<>();
    private final List<TensorSpec> workspaces = new ArrayList<>();
    private final List<Launch> launches = new ArrayList<>();

    /** Ends the trace of a configuration that is not part of the search space. */
    static final class Refusal extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Refusal(String reason) {
            super(reason, null, false, false);
        }
    }

    PlanBuilder(Signature signature, Specialization specialization, Map<String, Integer> choices) {
        this.signature = signature;
        this.specialization = specialization;
        this.choices = choices;
    }

    /**
     * A choice for the tuner; the first is the default. Kernels of one plan that name the same tunable get the same
     * value. With one distinct choice there is nothing to tune.
     */
    public int tunable(String name, int... options) {
        Tunable tunable = new Tunable(
                Author.checkName(name), IntStream.of(options).distinct().boxed().toList());
        if (tunable.choices().isEmpty()) {
            throw new TraceException("tunable '" + name + "' has no choices; give it at least one");
        }
        if (tunable.choices().size() == 1) {
            return options[0];
        }
        if (!tunables.getOrDefault(name, tunable).equals(tunable)) {
            throw new TraceException("tunable '" + name + "' had other choices before; give this one its own name");
        }
        int value = choices.getOrDefault(name, options[0]);
        tunables.put(name, tunable);
        require(tunable.choices().contains(value), name + " must be one of " + tunable.choices());
        configuration.put(name, value);
        return value;
    }

    /** Leaves this configuration out of the search space unless {@code condition} holds. */
    public void require(boolean condition, String reason) {
        if (!condition) {
            throw new Refusal(reason);
        }
    }

    /** Scratch memory through which one kernel hands results to later ones. */
    public Tensor workspace(String name, DType type, Dim... shape) {
        if (signature.tensor(name).isPresent()
                || workspaces.stream().anyMatch(w -> w.name().equals(name))) {
            throw new TraceException("there is a tensor '" + name + "' already; give this workspace its own name");
        }
        Tensor tensor = new Tensor(Author.checkName(name), TensorSpec.Role.WORKSPACE, List.of(shape)).type(type);
        workspaces.add(tensor.spec());
        return tensor;
    }

    /** Adds a kernel, which starts when the earlier ones are done. */
    public void launch(String name, Consumer<KernelBuilder> body) {
        String identifier = (signature.name() + "_" + Author.checkName(name)).replaceAll("[.-]", "_");
        Launch launch = new KernelBuilder(this).trace(identifier, body);
        for (Statement statement : Statement.flatten(launch.kernel().body())) {
            if (statement instanceof Statement.Atomic atomic) {
                initialise(atomic, identifier);
            }
        }
        launches.add(launch);
    }

    /**
     * Fills an atomic's tensor, unless it holds values already. As the fill is part of the plan, every run starts
     * afresh, under the tuner and under any launcher.
     */
    private void initialise(Statement.Atomic atomic, String kernel) {
        TensorRef tensor = atomic.target().tensor();
        boolean given = signature
                .tensor(tensor.name())
                .filter(spec -> spec.role().isInput())
                .isPresent();
        boolean written =
                launches.stream().flatMap(launch -> launch.tensors().stream()).anyMatch(tensor::equals);
        if (!given && !written) {
            String identifier = kernel + "_fill" + launches.size();
            Author.onBehalfOf(
                    atomic.at(),
                    () -> launches.add(new KernelBuilder(this)
                            .trace(identifier, p -> Atomics.fill(p, tensor, atomic.function()))));
        }
    }

    static PlanBuilder current() {
        return CURRENT.orElseThrow(
                () -> new TraceException("this is known only while tracing; ask inside plan or body"));
    }

    void run(Consumer<PlanBuilder> body) {
        ScopedValue.where(CURRENT, this).run(() -> body.accept(this));
    }

    Specialization specialization() {
        return specialization;
    }

    /** The fixed dimensions, and the presence of each tensor. */
    Map<String, Long> knownDimensions() {
        Map<String, Long> known = new HashMap<>(specialization.dimensions());
        for (TensorSpec spec : signature.tensors()) {
            known.put(Binding.presence(spec.name()), specialization.tensors().containsKey(spec.name()) ? 1L : 0L);
        }
        return known;
    }

    List<Tunable> tunables() {
        return List.copyOf(tunables.values());
    }

    Map<String, Integer> configuration() {
        return Collections.unmodifiableMap(configuration);
    }

    Plan build() {
        return new Plan(tunables(), configuration(), List.copyOf(workspaces), List.copyOf(launches));
    }
}
