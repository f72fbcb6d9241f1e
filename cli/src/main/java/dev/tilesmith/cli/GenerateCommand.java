package dev.tilesmith.cli;

import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.codegen.Compiler;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.codegen.thread.ThreadKernel;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Launch;
import dev.tilesmith.plan.Plan;
import dev.tilesmith.runtime.cuda.CubinCache;
import dev.tilesmith.runtime.cuda.Resources;
import dev.tilesmith.samples.Pass;
import dev.tilesmith.samples.Problem;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Writes CUDA, or a package that runs it, for a shape. Needs no GPU.")
final class GenerateCommand extends Subcommand {
    /** What can be generated. */
    enum Language {
        CUDA,
        JAVA,
        TORCH
    }

    @Mixin
    private Selection selection = new Selection();

    @Mixin
    private ConfigOption config = new ConfigOption();

    @Mixin
    private TorchGenerator torch = new TorchGenerator();

    @Option(
            names = "--out",
            paramLabel = "DIR",
            description = "The folder to write to. Without it, the CUDA is printed.")
    private @Nullable Path folder;

    @Option(names = "--arch", paramLabel = "ARCH", description = "Such as sm_80. Default: sm_90a.")
    private String architecture = "sm_90a";

    @Option(names = "--target", paramLabel = "TARGET", description = "One of ${COMPLETION-CANDIDATES}. Default: cuda.")
    Language language = Language.CUDA;

    @Option(
            names = "--package",
            paramLabel = "NAME",
            description = "Of a Java launcher. Default: your kernel's own, else 'generated'.")
    private @Nullable String javaPackage;

    @Option(names = "--ir", description = "Prints the tile IR with its layouts and conversions.")
    private boolean ir;

    @Option(
            names = "--resources",
            description =
                    "Compiles every configuration that agrees with --config, and prints its registers, spills and shared memory.")
    private boolean resources;

    @Override
    public Integer call() {
        Target target = Target.parse(architecture);
        if (javaPackage != null && language != Language.JAVA) {
            throw new InputException("--package is for a Java launcher; add --target java");
        }
        if (torch.hasOptions() && language != Language.TORCH) {
            throw new InputException("--exact and --winners-of go with --target torch; leave them out");
        }
        List<Selection.Chosen> cases = selection.cases();
        if (ir || resources) {
            cases.forEach(chosen -> explain(chosen, target));
        }
        if (folder != null || !(ir || resources)) {
            Generator generator = switch (language) {
                case CUDA -> new CudaGenerator();
                case JAVA -> new JavaGenerator(selection.kernels(), javaPackage);
                case TORCH -> torch;
            };
            generator.generate(new Generator.Request(cases, config, target, folder, out()));
        }
        return Main.DONE;
    }

    private void explain(Selection.Chosen chosen, Target target) {
        Problem problem = chosen.problem();
        for (Pass pass : problem.passes()) {
            Map<String, Integer> forced =
                    config.forced(problem.sample(), pass.program()).orElse(Map.of());
            Plan plan = pass.program().trace(pass.binding().specialization(), forced);
            if (ir) {
                for (Launch launch : plan.launches()) {
                    out().println(Compiler.explain(launch, pass.addressing(launch), target));
                }
            }
            if (resources) {
                out().println(chosen.name() + ": " + pass.name() + " for " + target.architecture());
                printResources(pass, forced, target);
            }
        }
    }

    private void printResources(Pass pass, Map<String, Integer> forced, Target target) {
        CubinCache cubins = new CubinCache(TuningCache.defaultFolder());
        Table table = new Table("kernel", ">threads", ">registers", ">spills", ">shared", "configuration");
        pass.program().traceAll(pass.binding().specialization(), forced).stream()
                .flatMap(plan -> plan.launches().stream().map(launch -> Map.entry(plan, launch)))
                .toList()
                .parallelStream()
                .map(each -> row(pass, each.getKey(), each.getValue(), target, cubins))
                .toList()
                .forEach(table::add);
        table.print(out(), "  ");
    }

    private static List<String> row(Pass pass, Plan plan, Launch launch, Target target, CubinCache cubins) {
        ThreadKernel kernel = pass.lower(launch, target);
        boolean fits = kernel.sharedBytes() <= target.sharedBytes();
        Optional<Resources> used = fits
                ? cubins.compile(Compiler.cuda(kernel), target.architecture()).resources(kernel.name())
                : Optional.empty();
        return List.of(
                kernel.name(),
                Integer.toString(kernel.threads()),
                used.map(each -> Integer.toString(each.registers())).orElse("-"),
                used.map(each -> Text.bytes(each.spillBytes())).orElse("-"),
                Text.bytes(kernel.sharedBytes()),
                Text.pairs(plan.configuration()) + (fits ? "" : " (does not fit)"));
    }
}
