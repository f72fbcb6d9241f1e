package dev.tilesmith.cli;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Signature;
import dev.tilesmith.plan.TensorSpec;
import dev.tilesmith.plan.Tunable;
import dev.tilesmith.samples.Catalog;
import dev.tilesmith.samples.Pass;
import dev.tilesmith.samples.Problem;
import dev.tilesmith.samples.Sample;
import dev.tilesmith.samples.cases.Case;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(description = "Shows the operators and kernels, their tensors and tunables.")
final class ListCommand extends Subcommand {
    @Parameters(paramLabel = "OP", description = "Shows only these: built-in names, .java files or classes.")
    private List<String> names = new ArrayList<>();

    @Mixin
    private KernelFinder kernels = new KernelFinder();

    @Override
    public Integer call() {
        for (Sample sample : names.isEmpty()
                ? Catalog.all()
                : names.stream().flatMap(op -> kernels.all(op).stream()).toList()) {
            out().println(sample.name() + ": "
                    + sample.operator().forward().signature().description());
            out().println("  example: --shape " + sample.example());
            out().println("  fields: " + String.join(", ", sample.reference().fields()) + ", dtype");
            new Problem(sample, Case.parse(sample.name(), sample.example()), 0)
                    .passes()
                    .forEach(this::print);
            out().println();
        }
        return Main.DONE;
    }

    private void print(Pass pass) {
        Signature signature = pass.program().signature();
        Table table = new Table(signature.name(), "name", "shape or choices", "type");
        for (TensorSpec tensor : signature.tensors()) {
            String role = tensor.role().name().toLowerCase(Locale.ROOT).replace('_', '-');
            table.add(role, tensor.name(), tensor.shape(), describe(tensor));
        }
        signature.scalars().forEach(name -> table.add("scalar", name));
        signature.flags().forEach(name -> table.add("flag", name));
        String remark = "";
        try {
            for (Tunable tunable : pass.program()
                    .trace(pass.binding().specialization(), Map.of())
                    .tunables()) {
                table.add("tunable", tunable.name(), tunable.choices());
            }
        } catch (InputException e) { // An example that was made up for the kernel need not suit it.
            remark = "  tunables are not shown, as for the example "
                    + Text.oneLine(String.valueOf(e.getMessage()))
                    + "\n";
        }
        table.print(out(), "  ");
        out().print(remark);
    }

    private static String describe(TensorSpec tensor) {
        return tensor.describeTypes("as")
                + (tensor.optional() ? ", optional" : "")
                + (tensor.presentWith() == null ? "" : ", with " + tensor.presentWith());
    }
}
