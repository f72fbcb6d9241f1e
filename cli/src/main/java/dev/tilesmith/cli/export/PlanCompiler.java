package dev.tilesmith.cli.export;

import dev.tilesmith.codegen.Compiler;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.codegen.thread.ThreadKernel;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.Window;
import dev.tilesmith.plan.Addressing;
import dev.tilesmith.plan.Expr;
import dev.tilesmith.plan.Launch;
import dev.tilesmith.plan.Plan;
import dev.tilesmith.runtime.AnySize;
import dev.tilesmith.runtime.Parallel;
import dev.tilesmith.runtime.cuda.CubinCache;
import dev.tilesmith.samples.Pass;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Lowers plans for any size, on any number of threads, and compiles each distinct kernel once. */
final class PlanCompiler {
    private final Target target;
    private final Map<String, String> sources = new ConcurrentHashMap<>();

    PlanCompiler(Target target) {
        this.target = target;
    }

    /** The plan as JSON, with the cubin of each launch named; nothing if it does not fit. */
    Optional<ObjectNode> lower(Pass pass, Plan plan) {
        Map<String, Addressing> anySize = new AnySize(pass.program(), pass.binding()).addressing(plan);
        Map<String, Addressing> aligned = withAlignedRows(plan, anySize);
        return launches(plan, anySize).map(launches -> {
            ObjectNode file = PlanFile.header(pass, plan, target).set("launches", launches);
            if (!aligned.equals(anySize)) {
                launches(plan, aligned).ifPresent(faster -> file.set("aligned_launches", faster));
            }
            return file;
        });
    }

    /** Rows whose length is free get element-wise accesses, several times slower than those that most lengths allow. */
    private static Map<String, Addressing> withAlignedRows(Plan plan, Map<String, Addressing> anySize) {
        Map<String, Addressing> aligned = new HashMap<>(anySize);
        plan.launches().stream()
                .flatMap(launch -> Statement.flatten(launch.kernel().body()).stream())
                .flatMap(statement -> statement.window().stream())
                .filter(window ->
                        !window.ranges().isEmpty() && window.ranges().getLast().size() > 1)
                .map(Window::tensor)
                .filter(tensor -> !(tensor.shape().getLast() instanceof Expr.Constant))
                .forEach(tensor -> aligned.put(
                        tensor.name(), Addressing.dense(tensor.element(), new long[] {Addressing.MAX_BYTES})));
        return aligned;
    }

    private Optional<ArrayNode> launches(Plan plan, Map<String, Addressing> addressing) {
        ArrayNode launches = JsonNodeFactory.instance.arrayNode();
        Map<String, String> needed = new HashMap<>();
        for (Launch launch : plan.launches()) {
            ThreadKernel kernel = Compiler.lower(launch, addressing, target);
            if (kernel.sharedBytes() > target.sharedBytes()) {
                return Optional.empty();
            }
            String source = Compiler.cuda(kernel);
            String cubin = TorchPackage.digest(target.architecture() + source) + ".cubin";
            needed.put(cubin, source);
            launches.add(PlanFile.launch(launch, kernel, addressing).put("cubin", cubin));
        }
        sources.putAll(needed);
        return Optional.of(launches);
    }

    int kernels() {
        return sources.size();
    }

    /** The cubins that the plans so far have named. */
    Map<String, byte[]> compile(CubinCache cache) {
        return Parallel.map(
                        List.copyOf(sources.entrySet()),
                        kernel -> Map.entry(
                                kernel.getKey(),
                                cache.compile(kernel.getValue(), target.architecture())
                                        .image()))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }
}
