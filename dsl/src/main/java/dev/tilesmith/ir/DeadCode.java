package dev.tilesmith.ir;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Drops what no store depends on, so that an author may compute things that only some calls need. */
public final class DeadCode {
    private final Set<Object> live = new HashSet<>();

    private final Predicate<Statement> dropped;

    private DeadCode(Predicate<Statement> dropped) {
        this.dropped = dropped;
    }

    public static List<Statement> remove(List<Statement> body) {
        return slice(body, _ -> false, List.of());
    }

    /** Whether a statement is needed for its own sake. */
    public static boolean isEffect(Statement statement) {
        return statement instanceof Statement.Store
                || statement instanceof Statement.Atomic
                || statement instanceof Statement.Print;
    }

    /** What is still needed without some statements, if the contents of some buffers count as well. */
    public static List<Statement> slice(List<Statement> body, Predicate<Statement> dropped, List<Buffer> wanted) {
        DeadCode pass = new DeadCode(dropped);
        pass.live.addAll(wanted);
        List<Statement> kept;
        int before;
        do { // A loop makes an assignment live only after its reads were seen.
            before = pass.live.size();
            kept = pass.sweep(body);
        } while (pass.live.size() > before);
        return kept;
    }

    private List<Statement> sweep(List<Statement> statements) {
        List<Statement> kept = new ArrayList<>();
        for (Statement original : statements.reversed()) {
            Statement statement = sweepWithin(original);
            if (!dropped.test(original) && isNeeded(statement)) {
                kept.add(statement);
                live.addAll(statement.operands());
                if (statement instanceof Statement.Define define) {
                    switch (define.operation()) {
                        case Operation.Get(Variable variable) -> live.add(variable);
                        case Operation.Read(Buffer.Part part) -> live.add(part.buffer());
                        default -> {}
                    }
                }
            }
        }
        return List.copyOf(kept.reversed());
    }

    private Statement sweepWithin(Statement statement) {
        return switch (statement) {
            case Statement.Loop l -> new Statement.Loop(l.index(), l.count(), l.stages(), sweep(l.body()), l.at());
            case Statement.Branch b ->
                new Statement.Branch(b.condition(), sweep(b.then()), sweep(b.otherwise()), b.at());
            default -> statement;
        };
    }

    private boolean isNeeded(Statement statement) {
        return switch (statement) {
            case Statement.Store _, Statement.Atomic _, Statement.Print _ -> true;
            case Statement.Define define -> live.contains(define.result());
            case Statement.Assign assign -> live.contains(assign.variable());
            case Statement.Allocate allocate -> live.contains(allocate.buffer());
            case Statement.Write write -> live.contains(write.target().buffer());
            case Statement.Stage stage -> live.contains(stage.buffer());
            case Statement.Loop loop -> !loop.body().isEmpty();
            case Statement.Branch branch ->
                !branch.then().isEmpty() || !branch.otherwise().isEmpty();
            case Statement.Scan scan -> scan.results().stream().anyMatch(live::contains);
        };
    }
}
