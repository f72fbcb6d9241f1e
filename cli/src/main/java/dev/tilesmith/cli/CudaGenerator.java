package dev.tilesmith.cli;

import dev.tilesmith.cli.export.PlanFile;
import dev.tilesmith.codegen.Compiler;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.codegen.thread.ThreadKernel;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Plan;
import dev.tilesmith.samples.Pass;
import dev.tilesmith.samples.Problem;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** {@code --target cuda}: the source of each kernel, and a launch plan for each pass. */
final class CudaGenerator implements Generator {
    @Override
    public void generate(Request request) {
        Map<String, String> files = new LinkedHashMap<>();
        for (Selection.Chosen chosen : request.folder() == null ? request.cases() : List.of(request.onlyCase())) {
            Problem problem = chosen.problem();
            for (Pass pass : problem.passes()) {
                Map<String, Integer> forced = request.config()
                        .forced(problem.sample(), pass.program())
                        .orElse(Map.of());
                add(pass, pass.firstThatFits(forced, request.target()), request, files);
            }
        }
        if (request.folder() != null) {
            request.write(files);
        }
    }

    /** Adds the files of a plan, by name. */
    static void add(Pass pass, Plan plan, Request request, Map<String, String> files) {
        Target target = request.target();
        List<ThreadKernel> kernels = plan.launches().stream()
                .map(launch -> pass.lower(launch, target))
                .toList();
        for (ThreadKernel kernel : kernels) {
            if (kernel.sharedBytes() > target.sharedBytes()) {
                throw new InputException("%s needs %s of shared memory and %s has %s; pick a --config from --resources"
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
