package dev.tilesmith.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.codegen.thread.ThreadKernel;
import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Argument;
import dev.tilesmith.plan.Expr;
import dev.tilesmith.plan.Launch;
import dev.tilesmith.plan.Plan;
import dev.tilesmith.plan.TensorSpec;
import dev.tilesmith.samples.Pass;
import java.util.List;
import java.util.Locale;

/** A launch plan as JSON: what a host program needs to know to launch the generated CUDA. */
final class PlanFile {
  private static final int FORMAT = 1;

  private PlanFile() {}

  static String toJson(Pass pass, Plan plan, List<ThreadKernel> kernels, Target target) {
    ObjectNode file = JsonNodeFactory.instance.objectNode();
    file.put("format", FORMAT)
        .put("program", pass.name())
        .put("architecture", target.architecture());
    pass.binding().specialization().dimensions().forEach(file.putObject("fixed")::put);
    plan.configuration().forEach(file.putObject("configuration")::put);
    ObjectNode tensors = file.putObject("tensors");
    pass.binding()
        .specialization()
        .tensors()
        .forEach(
            (name, type) ->
                add(tensors, pass.program().signature().tensor(name).orElseThrow(), type));
    plan.workspaces().forEach(workspace -> add(tensors, workspace, workspace.types().getFirst()));
    ArrayNode launches = file.putArray("launches");
    for (int i = 0; i < kernels.size(); i++) {
      Launch launch = plan.launches().get(i);
      ThreadKernel kernel = kernels.get(i);
      ObjectNode entry = launches.addObject().put("kernel", kernel.name());
      entry.put("blocks", launch.blocks().toString()).put("threads", kernel.threads());
      entry.put("shared_bytes", kernel.sharedBytes());
      pass.addressing(launch)
          .forEach((name, access) -> entry.withObjectProperty("vector").put(name, access.vector()));
      kernel.arguments().stream().map(PlanFile::describe).forEach(entry.putArray("arguments")::add);
    }
    return file.toPrettyString().replace(System.lineSeparator(), "\n") + "\n";
  }

  private static void add(ObjectNode tensors, TensorSpec spec, DType type) {
    ObjectNode tensor = tensors.putObject(spec.name());
    tensor.put("role", spec.role().name().toLowerCase(Locale.ROOT)).put("dtype", type.toString());
    spec.shape().stream().map(Expr::toString).forEach(tensor.putArray("shape")::add);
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
