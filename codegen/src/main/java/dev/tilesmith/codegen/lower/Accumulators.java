package dev.tilesmith.codegen.lower;

import dev.tilesmith.codegen.layout.GroupProducts.Product;
import dev.tilesmith.codegen.layout.Layouts;
import dev.tilesmith.ir.Buffer;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.Value;
import dev.tilesmith.ir.Variable;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds the variables to which a pipelined loop does nothing but add a {@code wgmma} product of its staged tiles. Such
 * a product works in place, and runs on into the next iteration.
 */
final class Accumulators {
    /** One slot for each of two products in flight, and one to fetch into. */
    private static final int LEAST_STAGES = 3;

    /** The three statements of {@code sum.set(sum.get().mma(a, b))}. */
    record Accumulator(Statement.Define get, Statement.Define product, Statement.Assign set) {}

    private Accumulators() {}

    static List<Accumulator> of(Statement.Loop loop, Layouts layouts) {
        List<Buffer> staged =
                loop.staged().stream().map(Statement.Stage::buffer).toList();
        return loop.body().stream()
                .filter(statement -> loop.stages() >= LEAST_STAGES && statement instanceof Statement.Assign)
                .flatMap(set -> endingIn((Statement.Assign) set, loop, staged, layouts).stream())
                .toList();
    }

    private static Optional<Accumulator> endingIn(
            Statement.Assign set, Statement.Loop loop, List<Buffer> staged, Layouts layouts) {
        Product product = layouts.groupProducts().of(set.value()).orElse(null);
        if (product == null
                || product.a() == null
                || !product.parts().allMatch(part -> staged.contains(part.buffer()))) {
            return Optional.empty();
        }
        List<Statement> all = Statement.flatten(loop.body());
        Value before = product.mma().accumulator();
        boolean undisturbed = all.stream()
                                .filter(statement -> touches(statement, set.variable()))
                                .count()
                        == 2
                && Stream.of(before, set.value())
                        .allMatch(value -> uses(all, value) == 1
                                && layouts.converted(value).isEmpty());
        return definition(loop, before)
                .filter(get -> undisturbed && touches(get, set.variable()))
                .flatMap(get -> definition(loop, set.value()).map(sum -> new Accumulator(get, sum, set)));
    }

    /** The statement that defines a value, if it stands directly in the loop. */
    static Optional<Statement.Define> definition(Statement.Loop loop, Value value) {
        return loop.body().stream()
                .filter(statement ->
                        statement instanceof Statement.Define d && d.result().equals(value))
                .map(Statement.Define.class::cast)
                .findFirst();
    }

    private static boolean touches(Statement statement, Variable variable) {
        return switch (statement) {
            case Statement.Assign assign -> assign.variable().equals(variable);
            case Statement.Define define -> define.operation().equals(new Operation.Get(variable));
            default -> false;
        };
    }

    private static long uses(List<Statement> statements, Value value) {
        return statements.stream()
                .flatMap(s -> s.operands().stream())
                .filter(value::equals)
                .count();
    }
}
