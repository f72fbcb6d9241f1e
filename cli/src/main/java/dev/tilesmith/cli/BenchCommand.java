package dev.tilesmith.cli;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.Parallel;
import dev.tilesmith.runtime.Tensors;
import dev.tilesmith.runtime.cuda.GpuInfo;
import dev.tilesmith.samples.Pass;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ObjectNode;

@Command(description = "Times cases: the GPU time of all kernels of a call, from a flushed L2 cache.")
final class BenchCommand extends Subcommand {
    private static final int MAX_REPEATS = 100_000;

    @Mixin
    private Selection selection = new Selection();

    @Mixin
    private DeviceOptions devices = new DeviceOptions();

    @Mixin
    private ConfigOption config = new ConfigOption();

    @Option(
            names = "--output",
            paramLabel = "FILE",
            description = "Writes each case's fields and \"ms\", one JSON object a line.")
    private @Nullable Path output;

    @Option(names = "--repeats", paramLabel = "N", description = "Takes the mean of N calls. Default: 5.")
    private int repeats = 5;

    @Option(names = "--kernels", description = "Also times each kernel on its own.")
    private boolean perKernel;

    private final StringBuilder lines = new StringBuilder();

    @Override
    public Integer call() {
        if (repeats < 1 || repeats > MAX_REPEATS) {
            throw new InputException("--repeats is " + repeats + " but must be from 1 to " + MAX_REPEATS);
        }
        if (output != null) {
            OutputFiles.requireWritable(output, selection.suite());
        }
        List<Selection.Chosen> cases = selection.cases();
        BenchTable table = new BenchTable(cases, out());
        return devices.use(err(), Double.POSITIVE_INFINITY, device -> {
            out().println("on "
                    + devices.describe(device)
                    + (device.gpu().isEmpty() ? ": these times say nothing of a GPU" : ""));
            precompile(
                    cases.stream()
                            .flatMap(chosen -> chosen.problem().timedPasses().stream())
                            .toList(),
                    device);
            int status = forEach(cases, chosen -> measure(chosen, device, table));
            table.finish();
            if (output != null && !lines.isEmpty() && status != Main.WRONG_INPUT) {
                OutputFiles.write(output, lines.toString());
            }
            return status;
        });
    }

    /** One case keeps only a few cores compiling. All are done before any is timed, which a busy host would slow. */
    private void precompile(List<Pass> passes, Device device) {
        if (config.isGiven()) {
            return;
        }
        Parallel.map(passes, pass -> {
            try {
                device.precompile(pass.program(), pass.binding());
            } catch (RuntimeException e) {
                // The case meets it again, and reports it under its own name.
            }
            return pass;
        });
    }

    private int measure(Selection.Chosen chosen, Device device, BenchTable table) {
        try (Tensors inputs = chosen.problem().repeatingInputs(device)) {
            Measurement measured =
                    Measurement.of(chosen.problem().timedJob(device, inputs.asMap()), config, repeats, perKernel);
            table.add(chosen, measured);
            ObjectNode line = chosen.line().fields().deepCopy();
            line.put("ms", Math.round(measured.ms() * 1e5) / 1e5);
            line.put("device", device.gpu().map(GpuInfo::name).orElse(device.toString()));
            line.put("workspace_bytes", measured.workspaceBytes()).put("peak_bytes", measured.peakBytes());
            ObjectNode configurations = line.putObject("configuration");
            measured.configurations()
                    .forEach((program, values) -> values.forEach(configurations.putObject(program)::put));
            lines.append(line).append('\n');
        }
        return Main.DONE;
    }
}
