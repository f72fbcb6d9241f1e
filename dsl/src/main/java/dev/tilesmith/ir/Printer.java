package dev.tilesmith.ir;

import dev.tilesmith.plan.Expr;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** Writes tile IR as text. Fingerprints digest this text, so a change here voids tuned winners. */
public final class Printer {
    private final StringBuilder text = new StringBuilder();
    private final Function<Value, String> notes;

    private Printer(Function<Value, String> notes) {
        this.notes = notes;
    }

    /** The kernel, with whatever {@code notes} has to say after the definition of each value. */
    public static String print(TileKernel kernel, Function<Value, String> notes) {
        Printer printer = new Printer(notes);
        printer.block(
                "",
                kernel.name() + " warps=" + kernel.warps() + (kernel.hasProducers() ? " producers" : "") + " resident="
                        + kernel.residentBlocks(),
                kernel.body());
        return printer.text.toString();
    }

    private void block(String indent, String head, List<? extends Statement> body) {
        line(indent, head + " {");
        body.forEach(statement -> statement(indent + "  ", statement));
        line(indent, "}");
    }

    private void statement(String indent, Statement statement) {
        switch (statement) {
            case Statement.Define(Value result, Operation operation, Location _) ->
                line(
                        indent,
                        "%s: %s = %s%s"
                                .formatted(
                                        result,
                                        result.type(),
                                        operation(operation, result.type()),
                                        notes.apply(result)));
            case Statement.Assign assign -> line(indent, assign.variable() + " := " + assign.value());
            case Statement.Store store -> line(indent, "store " + store.target() + " := " + store.value());
            case Statement.Atomic atomic ->
                line(indent, "atomic " + atomic.function() + " " + atomic.target() + " := " + atomic.value());
            case Statement.Print print -> line(indent, "print " + print.operands());
            case Statement.Allocate allocate ->
                line(
                        indent,
                        "shared " + allocate.buffer() + ": " + allocate.buffer().type());
            case Statement.Write write -> line(indent, "write " + write.target() + " := " + write.value());
            case Statement.Stage stage -> line(indent, "stage " + stage.buffer() + " := " + stage.source());
            case Statement.Loop loop ->
                block(indent, "for " + loop.index() + " < " + loop.count() + " stages=" + loop.stages(), loop.body());
            case Statement.Branch branch -> {
                block(indent, "if " + branch.condition(), branch.then());
                if (!branch.otherwise().isEmpty()) {
                    block(indent, "else", branch.otherwise());
                }
            }
            case Statement.Scan scan ->
                block(indent, head(scan), scan.combiner().body());
        }
    }

    private String head(Statement.Scan scan) {
        Statement.Combiner join = scan.combiner();
        return "%s, %s, %s = ".formatted(scan.inclusive(), scan.exclusive(), scan.total())
                + (scan.reverse() ? "reverse " : "")
                + "scan %s after %s axis=%s".formatted(scan.elements(), scan.initial(), scan.axis())
                + " by %s%s -> %s".formatted(join.earlier(), join.later(), join.results())
                + notes.apply(scan.inclusive().getFirst());
    }

    private static String operation(Operation operation, TileType type) {
        return switch (operation) {
            case Operation.Constant(long bits) ->
                type.element().isFloat() ? Float.toString(Float.intBitsToFloat((int) bits)) : Long.toString(bits);
            case Operation.BlockIndex _ -> "block index";
            case Operation.Size(Expr value) -> "size " + value;
            case Operation.Scalar(String name) -> "scalar " + name;
            case Operation.Iota _ -> "iota";
            case Operation.Apply apply -> apply.function().name().toLowerCase(Locale.ROOT) + " " + apply.arguments();
            case Operation.Cast(Value source) -> "cast " + source;
            case Operation.Broadcast(Value source) -> "broadcast " + source;
            case Operation.Reshape(Value source) -> "reshape " + source;
            case Operation.Transpose transpose -> "transpose " + transpose.source() + " " + transpose.order();
            case Operation.Arrange a -> "arrange " + a.source() + " vector=" + a.vector() + " warps=" + a.warps();
            case Operation.Reduce reduce ->
                "reduce " + reduce.function() + " " + reduce.source() + " axis=" + reduce.axis();
            case Operation.Mma mma -> "mma " + mma.operands() + " warps=" + mma.warps();
            case Operation.Load(Window window) -> "load " + window;
            case Operation.Read(Buffer.Part part) -> "read " + part;
            case Operation.Get(Variable variable) -> variable.toString();
        };
    }

    private void line(String indent, String line) {
        text.append(indent).append(line).append('\n');
    }
}
