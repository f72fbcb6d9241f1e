package dev.tilesmith.cli;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Tensors;
import dev.tilesmith.runtime.safetensors.Safetensors;
import dev.tilesmith.samples.Job;
import dev.tilesmith.samples.Problem;
import dev.tilesmith.samples.Sample;
import dev.tilesmith.samples.api.Axes;
import dev.tilesmith.samples.reference.Deviation;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Runs an operator on a safetensors file, or on random inputs.")
final class RunCommand extends Subcommand {
    private static final double BUDGET_SECONDS = 5;

    /** The reference holds 8 bytes for an element that takes 2, and converts a tensor at a time. */
    private static final int HEAP_PER_BYTE = 5;

    @Mixin
    private Selection selection = new Selection();

    @Mixin
    private DeviceOptions devices = new DeviceOptions();

    @Mixin
    private ConfigOption config = new ConfigOption();

    @Option(
            names = "--input",
            paramLabel = "FILE",
            description = "The tensors, by name. With 'do' among them, backward runs too.")
    private @Nullable Path input;

    @Option(names = "--output", paramLabel = "FILE", description = "Where the results go.")
    private @Nullable Path output;

    @Option(
            names = "--check",
            description = "Compares the results with the float64 reference, or without one with the cpu back end.")
    private boolean check;

    @Option(
            names = "--all-configs",
            description = "With --check: checks every configuration, or those that agree with --config.")
    private boolean allConfigs;

    @Override
    public Integer call() {
        if (allConfigs && (!check || output != null)) {
            throw new InputException("--all-configs goes with --check, and without --output");
        }
        if (output != null) {
            OutputFiles.requireWritable(output, input == null ? selection.suite() : input);
        }
        return input == null ? runCases() : runFile(input);
    }

    private int runFile(Path file) {
        if (selection.namesCases()) {
            throw new InputException("--input gives the shapes; leave out --shape, --suite and --only");
        }
        if (output == null && !check) {
            throw new InputException("nothing would come of the results; add --output FILE or --check");
        }
        Sample sample = selection.sample();
        CallOptions options = selection.options();
        return devices.use(err(), BUDGET_SECONDS, device -> {
            try (Tensors given = Safetensors.read(file, device)) {
                Axes axes = Axes.of(sample.operator(), given.asMap(), options.headFirst());
                Job job = new Job(sample, device, axes.toUsual(given.asMap()), options.scalars(), options.flags());
                return run(sample.name(), job, axes);
            } catch (InputException e) {
                boolean showsViews =
                        options.headFirst() && String.valueOf(e.getMessage()).contains("has shape");
                throw showsViews
                        ? new InputException(
                                e.getMessage() + " (--head-first has swapped axes 1 and 2 of the tensors over time)", e)
                        : e;
            }
        });
    }

    private int runCases() {
        if (!selection.namesCases() && !selection.sample().example().isEmpty()) {
            throw new InputException("give --input FILE, or sizes as in --shape "
                    + selection.sample().example());
        }
        List<Selection.Chosen> cases = selection.cases();
        if (output != null && cases.size() > 1) {
            throw new InputException("--output takes one case, not " + cases.size() + "; pick one with --only");
        }
        if (check) {
            cases.forEach(RunCommand::requireRoomForReference);
        }
        var _ = HeadStart.rehearse(cases.getFirst().problem().passes());
        List<String> passed = new ArrayList<>();
        int status = devices.use(
                err(),
                BUDGET_SECONDS,
                device -> forEach(cases, chosen -> {
                    int own = runCase(chosen, device);
                    if (own == Main.DONE) {
                        passed.add(chosen.name());
                    }
                    return own;
                }));
        if (cases.size() > 1) {
            out().println(passed.size() + " passed, " + (cases.size() - passed.size()) + " failed");
        }
        return status;
    }

    private int runCase(Selection.Chosen chosen, Device device) {
        Problem problem = chosen.problem();
        try (Tensors inputs = check ? problem.inputs(device) : problem.repeatingInputs(device)) {
            return run(chosen.name(), problem.job(device, inputs.asMap()), problem.axes());
        }
    }

    private int run(String name, Job job, Axes axes) {
        String title = Text.oneLine(name) + " on " + devices.describe(job.device());
        if (check && !job.sample().reference().isDefined()) {
            boolean sameRun = job.device().kind() == Device.Kind.CPU && !allConfigs && !config.isGiven();
            err().println(job.sample()
                    + " has no reference, so it is compared with its default configuration on cpu"
                    + (sameRun ? "; on cpu that finds only NaNs, so try --backend sim or --all-configs" : ""));
        }
        if (allConfigs) {
            return new SpaceCheck(job, config, out()).run(title) ? Main.DONE : Main.FAILED;
        }
        List<String> details = new ArrayList<>();
        try (Tensors results = job.runOnCopies((program, call) -> {
            Tensors outputs = config.apply(job.sample(), program, call).run();
            details.add("  "
                    + program.signature().name()
                    + ": "
                    + Text.configuration(call.plan().configuration()));
            call.reports()
                    .forEach(report -> details.add(report.toString().indent(4).stripTrailing()));
            return outputs;
        })) {
            job.device().synchronize();
            Map<String, DeviceTensor> arranged = new LinkedHashMap<>();
            results.asMap().forEach((tensor, result) -> arranged.put(tensor, axes.toCallers(tensor, result)));
            List<Deviation> deviations = check ? job.compare(results, job.expected()) : List.of();
            boolean right = deviations.stream().allMatch(Deviation::passes);
            if (output != null && right) {
                Safetensors.write(output, arranged);
            }
            out().println(title + ": " + (!check ? "done" : right ? "ok" : "WRONG"));
            details.forEach(out()::println);
            out().println(
                            check
                                    ? "  relative errors: " + Text.list(deviations)
                                    : "  results: " + Text.list(arranged.entrySet()));
            return right ? Main.DONE : Main.FAILED;
        }
    }

    private static void requireRoomForReference(Selection.Chosen chosen) {
        long needed = HEAP_PER_BYTE * chosen.problem().leastBytes(),
                heap = Runtime.getRuntime().maxMemory();
        if (needed > heap) {
            throw new InputException(
                    "checking %s takes about %s of Java heap, and there is %s; use smaller sizes, or set TILESMITH_JAVA_OPTS=-Xmx<size>"
                            .formatted(chosen.name(), Text.bytes(needed), Text.bytes(heap)));
        }
    }
}
