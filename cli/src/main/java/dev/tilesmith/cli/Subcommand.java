package dev.tilesmith.cli;

import java.io.PrintWriter;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.ToIntFunction;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command whose {@code call} returns the exit status. */
abstract class Subcommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec = CommandSpec.create();

    /** For results. */
    final PrintWriter out() {
        return spec.commandLine().getOut();
    }

    /** Works through the cases, past any that fail, and returns the worst exit status. */
    final int forEach(List<Selection.Chosen> cases, ToIntFunction<Selection.Chosen> work) {
        int status = Main.DONE;
        for (Selection.Chosen chosen : cases) {
            try {
                status = Math.max(status, work.applyAsInt(chosen));
            } catch (RuntimeException e) {
                String context = cases.size() > 1 ? chosen.name() + ": " : "";
                status = Math.max(status, Main.report(err(), context, e));
            }
        }
        return status;
    }

    /** For progress and remarks. */
    final PrintWriter err() {
        return spec.commandLine().getErr();
    }
}
