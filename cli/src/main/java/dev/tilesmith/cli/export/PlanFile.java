package dev.tilesmith.cli.export;

import dev.tilesmith.codegen.Target;
import dev.tilesmith.codegen.thread.ThreadKernel;
import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.TensorRef;
import dev.tilesmith.plan.Addressing;
import dev.tilesmith.plan.Argument;
import dev.tilesmith.plan.Expr;
import dev.tilesmith.plan.Launch;
import dev.tilesmith.plan.Plan;
import dev.tilesmith.plan.TensorSpec;
import dev.tilesmith.samples.Pass;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** A launch plan as JSON: what a host program needs to know to launch the generated CUDA. */
public final class PlanFile {
    /** The version of plans and of the signatures that an export keeps beside them. */
    static final int FORMAT = 1;

    private PlanFile() {}

    /** A plan whose kernels were lowered for the contiguous tensors of this very pass. */
    public static String toJson(Pass pass, Plan plan, List<ThreadKernel> kernels, Target target) {
        ObjectNode file = header(pass, plan, target);
        for (int i = 0; i < kernels.size(); i++) {
            Launch launch = plan.launches().get(i);
            file.withArrayProperty("launches").add(launch(launch, kernels.get(i), pass.addressing(launch)));
        }
        return text(file);
    }

    /** A plan whose {@code launches} are still to be added. */
    static ObjectNode header(Pass pass, Plan plan, Target target) {
        ObjectNode file = JsonNodeFactory.instance.objectNode();
        file.put("format", FORMAT).put("program", pass.name()).put("architecture", target.architecture());
        pass.binding().specialization().dimensions().forEach(file.putObject("fixed")::put);
        pass.binding().specialization().options().forEach(file.putArray("options")::add);
        plan.configuration().forEach(file.putObject("configuration")::put);
        ObjectNode tensors = file.putObject("tensors");
        pass.binding()
                .specialization()
                .tensors()
                .forEach((name, type) ->
                        add(tensors, pass.program().signature().tensor(name).orElseThrow(), type));
        plan.workspaces()
                .forEach(workspace -> add(tensors, workspace, workspace.types().getFirst()));
        file.putArray("launches");
        return file;
    }

    static ObjectNode launch(Launch launch, ThreadKernel kernel, Map<String, Addressing> addressing) {
        ObjectNode entry = JsonNodeFactory.instance.objectNode().put("kernel", kernel.name());
        entry.put("blocks", launch.blocks().toString()).put("threads", kernel.threads());
        entry.put("shared_bytes", kernel.sharedBytes());
        ObjectNode vectors = entry.putObject("vector");
        for (TensorRef tensor : launch.tensors()) {
            vectors.put(
                    tensor.name(),
                    Objects.requireNonNull(addressing.get(tensor.name())).vector());
        }
        kernel.arguments().stream().map(PlanFile::describe).forEach(entry.putArray("arguments")::add);
        return entry;
    }

    /** The same text on every machine. */
    static String text(JsonNode file) {
        return file.toPrettyString().replace(System.lineSeparator(), "\n") + "\n";
    }

    /** Adds a tensor's role and shape under its name. */
    static ObjectNode add(ObjectNode tensors, TensorSpec spec) {
        ObjectNode tensor = tensors.putObject(spec.name());
        tensor.put("role", spec.role().name().toLowerCase(Locale.ROOT));
        spec.shape().stream().map(Expr::toString).forEach(tensor.putArray("shape")::add);
        return tensor;
    }

    private static void add(ObjectNode tensors, TensorSpec spec, DType type) {
        add(tensors, spec).put("dtype", type.toString());
    }

    private static String describe(Argument argument) {
        return switch (argument) {
            case Argument.Address(String tensor) -> "address " + tensor;
            case Argument.Stride(String tensor, int axis) -> "stride " + tensor + " " + axis;
            case Argument.Size(Expr value) -> "size " + value;
            case Argument.Scalar(String name) -> "scalar " + name;
        };
    }
}
