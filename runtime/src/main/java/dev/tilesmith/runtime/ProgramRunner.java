package dev.tilesmith.runtime;

import dev.tilesmith.autotune.Lookup;
import dev.tilesmith.autotune.SweepOptions;
import dev.tilesmith.autotune.SweepResult;
import dev.tilesmith.autotune.TuningKey;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Addressing;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Plan;
import dev.tilesmith.plan.Signature;
import dev.tilesmith.plan.Specialization;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Remembers one program's work on one device, in layers. A shape seen before costs one look-up. A new shape is bound,
 * but shares its winner with its size class and its kernels with every length.
 *
 * <p>It holds no reference to the program, so that the device can forget one that is dropped.
 */
final class ProgramRunner {
    private static final int MOST_SHAPES = 4096;

    record Prepared(CallChecks checks, BoundPlan plan) {}

    private record TensorShape(String name, DType dtype, Layout layout, long misalignment) {}

    private record CallShape(
            List<TensorShape> tensors,
            Set<String> options,
            Set<String> declined,
            boolean saves,
            @Nullable Map<String, Integer> configuration) {}

    private record Traced(Specialization specialization, Map<String, Integer> choices) {}

    /** Stands for the first configuration that agrees with the choices and fits the device. */
    private record Variant(
            Specialization specialization, Map<String, Addressing> addressing, Map<String, Integer> choices) {}

    private record Built(Plan plan, List<Engine.Kernel> kernels) {}

    private final Signature signature;
    private final Engine.Kernels kernels;
    private final Tuning tuning;
    private final Map<CallShape, Prepared> shapes = new ConcurrentHashMap<>();
    private final Map<TuningKey, Map<String, Integer>> winners = new ConcurrentHashMap<>();
    private final Memo<Variant, Built> variants = new Memo<>();
    private final Memo<Traced, Plan> plans = new Memo<>();

    ProgramRunner(Signature signature, Engine.Kernels kernels, Tuning tuning) {
        this.signature = signature;
        this.kernels = kernels;
        this.tuning = tuning;
    }

    Signature signature() {
        return signature;
    }

    /** Checks a call, and returns what runs it. */
    Prepared prepare(Call call) {
        return Recording.isActive() ? Recording.apart(() -> findOrBuild(call)) : findOrBuild(call);
    }

    private Prepared findOrBuild(Call call) {
        CallShape shape = shapeOf(call);
        Prepared known = shapes.get(shape);
        if (known != null) {
            known.checks().check(call);
            return known;
        }
        Frame frame = Frame.of(signature, call);
        CallChecks checks = new CallChecks(signature, frame);
        checks.check(call);
        Map<String, Integer> choices = shape.configuration() != null ? shape.configuration() : winner(call, frame);
        Built built = built(call.program(), frame, choices);
        Prepared prepared = new Prepared(checks, new BoundPlan(built.plan(), built.kernels(), frame));
        if (shapes.size() >= MOST_SHAPES) {
            shapes.clear();
        }
        shapes.put(shape, prepared);
        return prepared;
    }

    Lookup lookup(Program program, Frame frame) {
        return tuning.lookup(TuningKeys.of(program, frame), plansOf(program, frame));
    }

    void precompile(Program program, Frame frame) {
        if (tuning.isActive()) {
            tuning.precompile(TuningKeys.of(program, frame), program, plansOf(program, frame));
        }
    }

    SweepResult sweep(Call call, SweepOptions options) {
        Frame frame = Frame.of(signature, call);
        new CallChecks(signature, frame).check(call);
        SweepResult result = tuning.sweep(TuningKeys.of(call.program(), frame), call, frame, options);
        forgetChoices();
        return result;
    }

    List<Configuration> buildAll(Call call) {
        Frame frame = Frame.of(signature, call);
        Specialization specialization = frame.binding().specialization();
        return Parallel.map(call.program().traceAll(specialization), plan -> {
            plans.get(new Traced(specialization, plan.configuration()), _ -> plan);
            try {
                built(call.program(), frame, plan.configuration());
                return new Configuration(plan.configuration(), Optional.empty());
            } catch (UnfitException e) {
                return new Configuration(plan.configuration(), Optional.ofNullable(e.getMessage()));
            }
        });
    }

    /** Makes the next call of each shape ask the tuner again. */
    void forgetChoices() {
        winners.clear();
        shapes.clear();
    }

    /** The plan for some of a call's tunables, traced at most once. */
    private Plan trace(Program program, Specialization specialization, Map<String, Integer> choices) {
        return plans.get(new Traced(specialization, choices), _ -> program.trace(specialization, choices));
    }

    private static CallShape shapeOf(Call call) {
        call.stream().handle(); // Refuses a closed stream or device.
        List<TensorShape> tensors = new ArrayList<>(call.tensors().size());
        for (Map.Entry<String, DeviceTensor> named : call.tensors().entrySet()) {
            DeviceTensor tensor = named.getValue();
            long misalignment = tensor.openAddress() % Addressing.MAX_BYTES;
            tensors.add(new TensorShape(named.getKey(), tensor.dtype(), tensor.layout(), misalignment));
        }
        return new CallShape(tensors, call.options(), call.declined(), call.saves(), call.forcedConfiguration());
    }

    private Map<String, Integer> winner(Call call, Frame frame) {
        // An empty problem has no time to measure, and must not decide for its size class.
        if (!tuning.isActive() || call.tensors().values().stream().anyMatch(t -> t.elements() == 0)) {
            return Map.of();
        }
        TuningKey key = TuningKeys.of(call.program(), frame);
        Map<String, Integer> known = winners.get(key);
        if (known == null) {
            known = tuning.choose(key, call, frame, plansOf(call.program(), frame));
            winners.put(key, known);
        }
        return known;
    }

    private Tuning.Plans plansOf(Program program, Frame frame) {
        return new Tuning.Plans() {
            @Override
            public Plan trace(Map<String, Integer> choices) {
                return ProgramRunner.this.trace(program, frame.binding().complete(), choices);
            }

            @Override
            public boolean build(Map<String, Integer> configuration) {
                try {
                    ProgramRunner.this.trace(program, frame.binding().specialization(), configuration);
                } catch (InputException outsideTheSpace) {
                    return false;
                }
                try {
                    built(program, frame, configuration);
                    return true;
                } catch (UnfitException e) {
                    return false;
                }
            }
        };
    }

    private Built built(Program program, Frame frame, Map<String, Integer> choices) {
        return variants.get(
                new Variant(frame.binding().specialization(), frame.addressing(), choices),
                _ -> firstThatFits(program, frame, choices));
    }

    private Built firstThatFits(Program program, Frame frame, Map<String, Integer> choices) {
        Specialization specialization = frame.binding().specialization();
        Plan first = trace(program, specialization, choices);
        try {
            return build(first, frame);
        } catch (UnfitException unfit) {
            if (first.configuration().equals(choices)) {
                throw unfit;
            }
            for (Plan plan : program.traceAll(specialization, choices)) {
                try {
                    return build(plan, frame);
                } catch (UnfitException another) {
                    unfit.addSuppressed(another);
                }
            }
            throw unfit;
        }
    }

    private Built build(Plan plan, Frame frame) {
        return new Built(plan, BoundPlan.build(plan, frame, kernels));
    }
}
