package dev.tilesmith.samples;

import dev.tilesmith.dsl.Program;
import dev.tilesmith.plan.Binding;
import dev.tilesmith.plan.Binding.Given;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Tensors;
import dev.tilesmith.samples.api.Axes;
import dev.tilesmith.samples.cases.Case;
import dev.tilesmith.samples.cases.Draw;
import dev.tilesmith.samples.cases.RandomTensor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** A case that a sample takes: its passes and random inputs, worked out without a device. */
public final class Problem {
    private static final List<String> COMMON_FIELDS = List.of("name", "op", "dtype", "dtypes", "options");

    private final Sample sample;
    private final Case spec;
    private final Axes axes;
    private final Map<String, RandomTensor> inputs;
    private final List<Pass> passes = new ArrayList<>();

    /**
     * Checks a case against a sample.
     *
     * @throws InputException if a field, size, type or option does not fit
     */
    public Problem(Sample sample, Case asRead, long seed) {
        this.sample = sample;
        spec = asRead.spelledAs(sample.names());
        checkFields();
        axes = Axes.of(sample.operator(), Map.of(), spec.headFirst());
        Draw draw = new Draw(spec, seed);
        sample.reference().draw(spec, draw);
        inputs = draw.tensors();
        bind();
    }

    public static Problem of(Case spec, long seed) {
        return new Problem(Catalog.get(spec.op()), spec, seed);
    }

    public Sample sample() {
        return sample;
    }

    public Case spec() {
        return spec;
    }

    public Axes axes() {
        return axes;
    }

    /** Forward, then backward if the case has it. */
    public List<Pass> passes() {
        return List.copyOf(passes);
    }

    /** The size of each pass's inputs and results, less what forward saves for backward. */
    public long leastBytes() {
        return bytes(passes);
    }

    /** As {@link #leastBytes}, for a {@link #timedJob}. */
    public long timedBytes() {
        return bytes(timedPasses());
    }

    private long bytes(List<Pass> counted) {
        long bytes = 0;
        for (Pass pass : counted) {
            for (var tensor : pass.tensors().entrySet()) {
                if (!sample.isSaved(tensor.getKey())) {
                    Given given = tensor.getValue();
                    bytes += given.shape().stream().reduce((long) given.type().bytes(), Math::multiplyExact);
                }
            }
        }
        return bytes;
    }

    /** Random inputs, as [B, T, *] views whichever way they are stored. */
    public Tensors inputs(Device device) {
        return upload(recipe -> recipe.upload(device));
    }

    /** As {@link #inputs}, but quick at any size, since large tensors repeat. For timing. */
    public Tensors repeatingInputs(Device device) {
        return upload(recipe -> recipe.uploadRepeating(device));
    }

    /** The case's options, with the given inputs. */
    public Job job(Device device, Map<String, DeviceTensor> tensors) {
        return new Job(sample, device, tensors, spec.scalars(), spec.flags());
    }

    /** The job to time or tune. Where a case could have {@code state} and has none, it gives no final state either. */
    public Job timedJob(Device device, Map<String, DeviceTensor> tensors) {
        return new Job(sample, device, tensors, spec.scalars(), spec.flags(), untimedOutputs());
    }

    /** The passes of a {@link #timedJob}. */
    public List<Pass> timedPasses() {
        List<Pass> timed = new ArrayList<>(passes);
        Pass forward = passes.getFirst();
        timed.set(0, new Pass(forward.program(), forward.binding().without(untimedOutputs())));
        return timed;
    }

    private Set<String> untimedOutputs() {
        boolean stateless = sample.reference().fields().contains("state") && !spec.state();
        return stateless ? Set.copyOf(sample.operator().forward().signature().optionalOutputs()) : Set.of();
    }

    private Tensors upload(Function<RandomTensor, DeviceTensor> uploader) {
        Tensors tensors = new Tensors();
        try {
            inputs.forEach((name, recipe) -> {
                DeviceTensor stored =
                        isSliced(name) ? middleThird(uploader.apply(recipe.tripled())) : uploader.apply(recipe);
                tensors.add(name, axes.toUsual(name, stored));
            });
            return tensors;
        } catch (RuntimeException e) {
            tensors.close();
            throw e;
        }
    }

    /** A fused projection gives the per-step inputs, but not the gradients of outputs. */
    private boolean isSliced(String name) {
        return spec.sliced()
                && axes.runsOverTime(name)
                && sample.operator().forward().signature().tensor(name).isPresent();
    }

    private static DeviceTensor middleThird(DeviceTensor wide) {
        long width = wide.size(-1) / 3;
        return wide.slice(-1, width, 2 * width);
    }

    private void checkFields() {
        List<String> known = sample.reference().fields();
        for (String field : spec.given()) {
            boolean idle = field.equals("backward") && !spec.backward();
            if (!known.contains(field) && !COMMON_FIELDS.contains(field) && !idle) {
                throw new InputException(
                        "%s takes no %s; use %s and dtype".formatted(sample.name(), field, String.join(", ", known)));
            }
        }
        checkOptions(spec.scalars().keySet(), sample.operator().scalars(), "takes a number");
        checkOptions(spec.flags(), sample.operator().flags(), "is a switch");
    }

    private void checkOptions(Set<String> given, List<String> known, String kind) {
        for (String option : given) {
            if (!known.contains(option)) {
                String remedy = known.isEmpty() ? "leave it out" : "it has " + String.join(", ", known);
                throw new InputException(
                        "%s has no option '%s' that %s; %s".formatted(sample.name(), option, kind, remedy));
            }
        }
    }

    /** The backward program names its inputs after the forward's inputs and outputs. */
    private void bind() {
        Map<String, Given> known = new HashMap<>();
        inputs.forEach((name, recipe) -> {
            long[] shape = recipe.shape();
            if (axes.swaps(name)) {
                shape[1] = recipe.shape()[2];
                shape[2] = recipe.shape()[1];
            }
            known.put(name, Given.of(recipe.type(), shape));
        });
        List<Program> programs = spec.backward()
                ? sample.operator().programs()
                : sample.operator().programs().subList(0, 1);
        for (Program program : programs) {
            var signature = program.signature();
            Map<String, Given> given = new HashMap<>(known);
            given.keySet().removeIf(name -> signature.tensor(name).isEmpty());
            Set<String> options = new HashSet<>(spec.scalars().keySet());
            options.addAll(spec.flags());
            options.removeIf(name ->
                    !signature.scalars().contains(name) && !signature.flags().contains(name));
            Pass pass = new Pass(program, Binding.of(signature, given, options, programs.size() > 1));
            passes.add(pass);
            known.putAll(pass.tensors());
        }
    }
}
