package dev.tilesmith.cli;

import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.cli.export.TorchExport;
import dev.tilesmith.samples.Pass;
import dev.tilesmith.samples.Problem;
import java.nio.file.Path;
import picocli.CommandLine.Option;

/** {@code --target torch}: a Python package, and the options that only it has. */
final class TorchGenerator implements Generator {
    @Option(
            names = "--exact",
            description = "With --target torch: only the calls that the cases make, not their variants with and"
                    + " without initial states, offsets and scalars.")
    private boolean exact;

    @Option(
            names = "--winners-of",
            paramLabel = "GPU",
            description = "With --target torch: a part of a GPU's name, such as H100. Default: any.")
    private String gpu = "";

    boolean hasOptions() {
        return exact || !gpu.isEmpty();
    }

    @Override
    public void generate(Request request) {
        Path folder = request.requireFolder();
        TorchExport export =
                new TorchExport(new TorchExport.Settings(request.target(), exact, gpu, TuningCache.defaultFolder()));
        for (Selection.Chosen chosen : request.cases()) {
            Problem problem = chosen.problem();
            for (Pass pass : problem.passes()) {
                export.add(problem, pass, request.config().forced(problem.sample(), pass.program()));
            }
        }
        export.write(folder, line -> request.out().println(Text.oneLine(line)));
        request.out().println("install it with: pip install " + folder.toAbsolutePath());
    }
}
