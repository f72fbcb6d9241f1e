package dev.tilesmith.cli;

import dev.tilesmith.codegen.Compiler;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.codegen.thread.ThreadKernel;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Plan;
import dev.tilesmith.samples.Pass;
import dev.tilesmith.samples.Problem;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** {@code --target cuda}: the source of each kernel, and a launch plan for each pass. */
final class CudaGenerator implements Generator {
  @Override
  public void generate(Request request) {
    Path folder = request.folder();
    if (folder != null && request.cases().size() > 1) {
      throw new InputException(
          "--out takes one case, not " + request.cases().size() + "; pick one with --only");
    }
    Map<String, String> files = new LinkedHashMap<>();
    for (Selection.Chosen chosen : request.cases()) {
      Problem problem = chosen.problem();
      for (Pass pass : problem.passes()) {
        Map<String, Integer> forced =
            request.config().forced(problem.sample(), pass.program()).orElse(Map.of());
        add(pass, pass.program().trace(pass.binding().specialization(), forced), request, files);
      }
    }
    if (folder != null) {
      OutputFiles.createFolder(folder);
      for (var file : files.entrySet()) {
        OutputFiles.write(folder.resolve(file.getKey()), file.getValue());
        request.out().println(folder.resolve(file.getKey()));
      }
    }
  }

  private static void add(Pass pass, Plan plan, Request request, Map<String, String> files) {
    Target target = request.target();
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
      if (request.folder() == null) {
        request.out().println(source);
      }
    }
    files.put(pass.name() + ".plan.json", PlanFile.toJson(pass, plan, kernels, target));
  }
}
