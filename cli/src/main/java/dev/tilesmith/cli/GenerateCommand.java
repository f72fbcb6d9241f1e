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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Writes the CUDA and the launch plan for a shape. Needs no GPU.")
final class GenerateCommand extends Subcommand {
  /** What can be generated. */
  enum Language {
    CUDA
  }

  @Mixin private Selection selection = new Selection();
  @Mixin private ConfigOption config = new ConfigOption();

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "The folder to write to. Without it, the CUDA is printed.")
  private @Nullable Path folder;

  @Option(names = "--arch", paramLabel = "ARCH", description = "Such as sm_80. Default: sm_90a.")
  private String architecture = "sm_90a";

  @Option(names = "--target", paramLabel = "cuda", description = "What to generate.")
  Language language = Language.CUDA;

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
    List<Selection.Chosen> cases = selection.cases();
    if (folder != null && cases.size() > 1) {
      throw new InputException(
          "--out takes one case, not " + cases.size() + "; pick one with --only");
    }
    Map<String, String> files = new LinkedHashMap<>();
    for (Selection.Chosen chosen : cases) {
      Problem problem = chosen.problem();
      for (Pass pass : problem.passes()) {
        Map<String, Integer> forced =
            config.forced(problem.sample(), pass.program()).orElse(Map.of());
        Plan plan = pass.program().trace(pass.binding().specialization(), forced);
        if (ir) {
          plan.launches()
              .forEach(
                  launch ->
                      out().println(Compiler.explain(launch, pass.addressing(launch), target)));
        }
        if (resources) {
          out().println(chosen.name() + ": " + pass.name() + " for " + target.architecture());
          printResources(pass, forced, target);
        }
        if (folder != null || !(ir || resources)) {
          generate(pass, plan, target, files);
        }
      }
    }
    if (folder != null) {
      OutputFiles.createFolder(folder);
      for (var file : files.entrySet()) {
        OutputFiles.write(folder.resolve(file.getKey()), file.getValue());
        out().println(folder.resolve(file.getKey()));
      }
    }
    return Main.DONE;
  }

  private void generate(Pass pass, Plan plan, Target target, Map<String, String> files) {
    List<ThreadKernel> kernels =
        plan.launches().stream().map(launch -> pass.lower(launch, target)).toList();
    for (ThreadKernel kernel : kernels) {
      if (kernel.sharedBytes() > target.sharedBytes()) {
        throw new InputException(
            "%s needs %s of shared memory and %s has %s; pick a --config from --resources"
                .formatted(
                    kernel.name(),
                    Text.bytes(kernel.sharedBytes()),
                    target.architecture(),
                    Text.bytes(target.sharedBytes())));
      }
      String source = Compiler.cuda(kernel);
      files.put(kernel.name() + ".cu", source);
      if (folder == null) {
        out().println(source);
      }
    }
    files.put(pass.name() + ".plan.json", PlanFile.toJson(pass, plan, kernels, target));
  }

  private void printResources(Pass pass, Map<String, Integer> forced, Target target) {
    CubinCache cubins = new CubinCache(TuningCache.defaultFolder(), CubinCache.DEFAULT_BYTES);
    Table table =
        new Table("kernel", ">threads", ">registers", ">spills", ">shared", "configuration");
    pass.program().traceAll(pass.binding().specialization()).stream()
        .filter(plan -> plan.configuration().entrySet().containsAll(forced.entrySet()))
        .flatMap(plan -> plan.launches().stream().map(launch -> Map.entry(plan, launch)))
        .toList()
        .parallelStream()
        .map(each -> row(pass, each.getKey(), each.getValue(), target, cubins))
        .toList()
        .forEach(table::add);
    table.print(out(), "  ");
  }

  private static List<String> row(
      Pass pass, Plan plan, Launch launch, Target target, CubinCache cubins) {
    ThreadKernel kernel = pass.lower(launch, target);
    boolean fits = kernel.sharedBytes() <= target.sharedBytes();
    Optional<Resources> used =
        fits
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
