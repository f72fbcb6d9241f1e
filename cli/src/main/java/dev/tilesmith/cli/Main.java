package dev.tilesmith.cli;

import dev.tilesmith.autotune.CacheException;
import dev.tilesmith.autotune.TuningException;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.DeviceException;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** Parses the command line, and turns failures into one line and an exit status. */
@Command(
        name = "tilesmith",
        description = "Compiles, tunes and runs GPU kernels written in Java.",
        synopsisSubcommandLabel = "COMMAND",
        exitCodeListHeading = "Exit status:%n",
        exitCodeList = {"0:done", "1:failed", "2:wrong usage or input"})
public final class Main {
    static final int DONE = 0, FAILED = 1, WRONG_INPUT = 2;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    @Option(
            names = {"-V", "--version"},
            versionHelp = true,
            description = "Show the version.")
    boolean version;

    private Main() {}

    public static void main(String[] arguments) {
        System.setProperty("java.util.logging.SimpleFormatter.format", "tilesmith: %5$s%n");
        var driver = HeadStart.driver(arguments);
        int status = run(writer(System.out), writer(System.err), arguments);
        driver.join();
        System.exit(status);
    }

    /** Runs one command and returns its exit status. */
    static int run(PrintWriter out, PrintWriter err, String... arguments) {
        CommandLine line = new CommandLine(new Main());
        commands(arguments).forEach(line::addSubcommand);
        line.getCommandSpec().version("tilesmith " + version());
        line.setOut(out)
                .setErr(err)
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler((wrong, _) -> report(err, describe(wrong), WRONG_INPUT))
                .setExecutionExceptionHandler((failure, _, _) -> report(err, "", failure));
        try {
            return line.execute(arguments.length == 0 ? new String[] {"--help"} : arguments);
        } catch (OutOfMemoryError e) {
            return report(err, "out of memory; use smaller sizes, or set TILESMITH_JAVA_OPTS=-Xmx<size>", FAILED);
        } catch (StackOverflowError | LinkageError | AssertionError e) {
            return report(err, "", e);
        } finally {
            out.flush();
            err.flush();
        }
    }

    static String version() {
        return Objects.requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "(dev)");
    }

    /** Only the command that is asked for, if one is: reading annotations is slow. */
    private static Map<String, Class<?>> commands(String[] arguments) {
        Map<String, Class<?>> commands = new LinkedHashMap<>();
        commands.put("list", ListCommand.class);
        commands.put("run", RunCommand.class);
        commands.put("generate", GenerateCommand.class);
        commands.put("tune", TuneCommand.class);
        commands.put("bench", BenchCommand.class);
        commands.put("cache", CacheCommand.class);
        commands.put("doctor", DoctorCommand.class);
        commands.put("completion", CompletionCommand.class);
        boolean needsAll = arguments.length == 0 || arguments[0].equals("completion");
        if (!needsAll && commands.containsKey(arguments[0])) {
            commands.keySet().removeIf(name -> !name.equals(arguments[0]));
        }
        return commands;
    }

    private static PrintWriter writer(PrintStream stream) {
        return new PrintWriter(stream, true, StandardCharsets.UTF_8);
    }

    private static String describe(ParameterException wrong) {
        CommandSpec command = wrong.getCommandLine().getCommandSpec();
        String problem = wrong.getMessage();
        if (wrong instanceof UnmatchedArgumentException unmatched
                && !unmatched.isUnknownOption()
                && !command.subcommands().isEmpty()) {
            problem = "there is no command '%s'; use %s"
                    .formatted(
                            unmatched.getUnmatched().getFirst(),
                            String.join(", ", command.subcommands().keySet()));
        }
        return problem + "; see '" + command.qualifiedName() + " --help'";
    }

    /** Prints a failure, after {@code context}, and returns its exit status. */
    static int report(PrintWriter err, String context, Throwable failure) {
        Optional<String> mistake = AuthorClasses.blame(failure);
        if (mistake.isPresent()) {
            return report(err, context + mistake.get(), WRONG_INPUT);
        }
        return switch (failure) {
            case InputException _ -> report(err, context + failure.getMessage(), WRONG_INPUT);
            case DeviceException _, TuningException _, CacheException _, UncheckedIOException _ ->
                report(err, context + failure.getMessage(), FAILED);
            default -> {
                report(err, context + "internal error; please report it with this trace", FAILED);
                failure.printStackTrace(err);
                yield FAILED;
            }
        };
    }

    private static int report(PrintWriter err, String message, int status) {
        err.println("tilesmith: " + Text.oneLine(message));
        return status;
    }
}
