package dev.tilesmith.runtime;

import dev.tilesmith.autotune.Lookup;
import dev.tilesmith.autotune.SweepOptions;
import dev.tilesmith.autotune.SweepResult;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Plan;
import dev.tilesmith.runtime.sim.Report;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A program's arguments on one device. It can be changed and run again, by one thread at a time.
 *
 * <pre>{@code
 * try (Tensors out = device.call(program).with("x", x).scalar("scale", 0.5f).run()) {
 *     float[] y = out.get("y").toFloats();
 * }
 * }</pre>
 */
public final class Call {
    private final Program program;
    private final ProgramRunner runner;
    private final Map<String, DeviceTensor> tensors = new LinkedHashMap<>();
    private final Map<String, Float> scalars = new LinkedHashMap<>();
    private final Set<String> flags = new HashSet<>();
    private final List<Report> reports = new ArrayList<>();
    private @Nullable Map<String, Integer> configuration;
    private Set<String> declined = Set.of();
    private boolean saves;
    private boolean poisons;
    private Stream stream;

    Call(Program program, ProgramRunner runner, Stream stream) {
        this.program = program;
        this.runner = runner;
        this.stream = stream;
        poisons = stream.device().kind() != Device.Kind.CUDA;
    }

    /** Passes an input, or the memory for an output. Null stands for a tensor that is absent. */
    public Call with(String name, @Nullable DeviceTensor tensor) {
        if (tensor == null) {
            tensors.remove(name);
        } else {
            requireOwn(tensor.device(), name);
            tensors.put(name, tensor);
        }
        return this;
    }

    public Call with(Map<String, DeviceTensor> named) {
        named.forEach(this::with);
        return this;
    }

    public Call scalar(String name, float value) {
        requireOption(runner.signature().scalars(), "scalar", name);
        scalars.put(name, value);
        return this;
    }

    public Call flag(String name, boolean set) {
        requireOption(runner.signature().flags(), "flag", name);
        if (set) {
            flags.add(name);
        } else {
            flags.remove(name);
        }
        return this;
    }

    /** Says whether an optional output is wanted, as each is at first. One that is not takes no memory or time. */
    public Call produce(String name, boolean wanted) {
        requireOption(runner.signature().optionalOutputs(), "optional output", name);
        Set<String> names = new HashSet<>(declined);
        if (wanted) {
            names.remove(name);
        } else {
            names.add(name);
        }
        declined = names; // A new set, as the old one may be part of a remembered shape.
        return this;
    }

    /** Also produces the outputs that only a backward pass needs. */
    public Call save() {
        saves = true;
        return this;
    }

    /**
     * Fills new outputs and workspaces with NaN before each run, so that an element which is read or left unwritten
     * shows. {@code cpu} and {@code sim} always do.
     */
    public Call poisoned() {
        poisons = true;
        return this;
    }

    /** Forces these tunables in place of the tuner's choice. The others take the first values that fit. */
    public Call configuration(Map<String, Integer> choices) {
        configuration = Collections.unmodifiableMap(new LinkedHashMap<>(choices));
        return this;
    }

    /** Queues the work on this stream instead of the default one. */
    public Call on(Stream chosen) {
        requireOwn(chosen.device(), "the stream");
        stream = chosen;
        return this;
    }

    /**
     * Checks the arguments and queues the launches. A first call may tune and compile.
     *
     * @return the outputs; closing them leaves open those that the caller passed
     * @throws InputException before any launch, if the arguments do not fit the program
     */
    public Tensors run() {
        ProgramRunner.Prepared prepared = runner.prepare(this);
        Recording recording = Recording.of(stream.device());
        if (recording != null) {
            prepared.checks().watchOffsets(this, recording);
        }
        return prepared.plan().run(this, tensors, poisons ? BoundPlan.POISON : null, BoundPlan.Launcher.ONCE);
    }

    /** The plan, with its configuration, that {@link #run} uses. This may tune and compile. */
    public Plan plan() {
        return runner.prepare(this).plan().plan();
    }

    /** The scratch memory that {@link #run} takes besides its outputs. This may tune and compile. */
    public long workspaceBytes() {
        return runner.prepare(this).plan().workspaceBytes();
    }

    /**
     * Times each launch on its own, by kernel name, as {@link Device#time} would. Launches are repeated, so whatever
     * the call changes in place is changed many times.
     */
    public Map<String, Timing> timeLaunches(int repeats) {
        run().close();
        Map<String, Timing> timings = new LinkedHashMap<>();
        try (Engine.Timer timer = stream.device().engine().newTimer(stream)) {
            BoundPlan.Launcher timed = (kernel, step, invocation) -> timings.put(
                    timings.containsKey(kernel) ? kernel + " #" + (timings.size() + 1) : kernel,
                    timer.repeat(repeats, () -> step.run(invocation)));
            runner.prepare(this).plan().run(this, tensors, null, timed).close();
        }
        return timings;
    }

    /** Lists the search space, the default first, and builds all of it on all cores. */
    public List<Configuration> buildAll() {
        return runner.buildAll(this);
    }

    /**
     * Checks and times every configuration on a GPU, whatever the cache holds, and stores the winner for later calls.
     * None of the caller's tensors is changed.
     */
    public SweepResult sweep(SweepOptions options) {
        return Recording.apart(() -> runner.sweep(this, options));
    }

    /** On a GPU, the stored winner for this very call, or the reason why there is none. Tunes nothing. */
    public Lookup winner() {
        return runner.lookup(program, Frame.of(runner.signature(), this));
    }

    /** On the simulator, what it saw of each launch of the latest run; elsewhere nothing. */
    public List<Report> reports() {
        return List.copyOf(reports);
    }

    Program program() {
        return program;
    }

    Map<String, DeviceTensor> tensors() {
        return tensors;
    }

    Map<String, Float> scalars() {
        return scalars;
    }

    /** The scalars given and the flags set. */
    Set<String> options() {
        Set<String> options = new HashSet<>(flags);
        options.addAll(scalars.keySet());
        return options;
    }

    Set<String> flags() {
        return flags;
    }

    Set<String> declined() {
        return declined;
    }

    boolean saves() {
        return saves;
    }

    @Nullable
    Map<String, Integer> forcedConfiguration() {
        return configuration;
    }

    Stream stream() {
        return stream;
    }

    List<Report> freshReports() {
        reports.clear();
        return reports;
    }

    private void requireOwn(Device owner, String what) {
        if (owner != stream.device()) {
            throw new InputException("%s: %s belongs to another Device object (%s); use the one that runs the call"
                    .formatted(runner.signature().name(), what, owner));
        }
    }

    private void requireOption(List<String> known, String kind, String name) {
        InputException.requireKnown(runner.signature().name(), kind, name, known);
    }
}
