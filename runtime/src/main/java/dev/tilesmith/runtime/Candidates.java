package dev.tilesmith.runtime;

import dev.tilesmith.autotune.RejectedException;
import dev.tilesmith.autotune.Signature;
import dev.tilesmith.autotune.Tunable;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Plan;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One call as the tuner sees it. It takes memory only once a sweep starts. */
final class Candidates implements Tunable<Candidates.Candidate>, AutoCloseable {
    record Candidate(BoundPlan plan, Map<String, Integer> resources) {}

    private final Engine engine;
    private final Call call;
    private final Frame frame;
    private final Counters counters;
    private final Engine.Kernels kernels;
    private final Map<Map<String, Integer>, Plan> plans = new LinkedHashMap<>();
    private @Nullable Scratch scratch;
    private Engine.@Nullable Timer timer;

    Candidates(Engine engine, Call call, Frame frame, Counters counters) {
        this.engine = engine;
        this.call = call;
        this.frame = frame;
        this.counters = counters;
        kernels = engine.newKernels();
    }

    /** The search space counts as the tunables that this plan met, which needs no other trace. */
    static Signature signatureOf(Plan plan) {
        List<String> space =
                plan.tunables().stream().map(t -> t.name() + t.choices()).toList();
        return new Signature(plan.fingerprint(), "%08x".formatted(space.hashCode()));
    }

    @Override
    public List<Map<String, Integer>> configurations() {
        counters.sweeps.increment();
        scratch = new Scratch(call, frame);
        timer = engine.newTimer(call.stream());
        for (Plan plan : call.program().traceAll(frame.binding().specialization())) {
            plans.put(plan.configuration(), plan);
        }
        return newKernelsFirst(plans.values());
    }

    /**
     * Most configurations of a plan with several kernels only recombine those of earlier ones. Putting them last keeps
     * every core compiling, and lets a short budget see each kernel once.
     */
    private static List<Map<String, Integer>> newKernelsFirst(Collection<Plan> space) {
        Set<String> seen = new HashSet<>();
        List<Map<String, Integer>> novel = new ArrayList<>(), recombined = new ArrayList<>();
        for (Plan plan : space) {
            List<String> kernels = plan.launches().stream()
                    .map(each -> each.kernel().toString())
                    .toList();
            (seen.addAll(kernels) ? novel : recombined).add(plan.configuration());
        }
        novel.addAll(recombined);
        return novel;
    }

    @Override
    public String workload() {
        return frame.slots().stream().map(Frame.Slot::layout).toList().toString();
    }

    @Override
    public Signature signature(Map<String, Integer> configuration) {
        return signatureOf(
                call.declined().isEmpty()
                        ? plan(configuration)
                        : call.program().trace(frame.binding().complete(), configuration));
    }

    private Plan plan(Map<String, Integer> configuration) {
        Plan plan = plans.get(configuration);
        return plan != null ? plan : call.program().trace(frame.binding().specialization(), configuration);
    }

    /** Whatever stops one configuration from being built has not touched the device. */
    @Override
    public Candidate prepare(Map<String, Integer> configuration) {
        Plan plan = plan(configuration);
        try {
            List<Engine.Kernel> built = BoundPlan.build(plan, frame, kernels);
            Map<String, Integer> most = new LinkedHashMap<>();
            built.forEach(kernel -> kernel.resources().forEach((k, v) -> most.merge(k, v, Math::max)));
            return new Candidate(new BoundPlan(plan, built, frame), most);
        } catch (DeviceException | InputException e) {
            throw new RejectedException(String.valueOf(e.getMessage()));
        } catch (RuntimeException e) {
            throw new RejectedException("it does not compile: " + e);
        }
    }

    @Override
    public Map<String, Integer> resources(Candidate candidate) {
        return candidate.resources();
    }

    @Override
    public void check(Candidate candidate) {
        ifItFits(() -> Objects.requireNonNull(scratch).fault(candidate.plan())).ifPresent(fault -> {
            throw new RejectedException(fault);
        });
    }

    @Override
    public double measure(Candidate candidate) {
        counters.samples.increment();
        Scratch outputs = Objects.requireNonNull(scratch);
        return ifItFits(() -> Objects.requireNonNull(timer).millis(() -> outputs.run(candidate.plan())));
    }

    private static <T> T ifItFits(Supplier<T> work) {
        try {
            return work.get();
        } catch (OutOfDeviceMemoryException e) {
            throw new RejectedException(String.valueOf(e.getMessage()));
        }
    }

    @Override
    public void close() {
        if (scratch == null) {
            return;
        }
        try {
            call.stream().synchronize();
        } finally {
            kernels.close();
            scratch.close();
            if (timer != null) {
                timer.close();
            }
        }
        call.stream().device().trim(); // Twice the outputs, which the call itself will not need.
    }
}
