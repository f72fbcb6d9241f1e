package dev.tilesmith.cli;

import dev.tilesmith.samples.Catalog;
import dev.tilesmith.samples.Sample;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;
import picocli.CommandLine.Spec;

@Command(description = "Prints a script for bash: source <(tilesmith completion)")
final class CompletionCommand extends Subcommand {
    @Spec
    private CommandSpec self = CommandSpec.create();

    @Override
    public Integer call() {
        CommandSpec root = self.root();
        root.subcommands().values().stream().map(CommandLine::getCommandSpec).forEach(CompletionCommand::addCandidates);
        out().print(AutoComplete.bash(root.name(), root.commandLine()));
        return Main.DONE;
    }

    /** Offers the built-in operators, and the values of enums as people type them. */
    private static void addCandidates(CommandSpec command) {
        for (PositionalParamSpec parameter : List.copyOf(command.positionalParameters())) {
            if (parameter.paramLabel().equals("OP")) {
                List<String> names = Catalog.all().stream().map(Sample::name).toList();
                command.remove(parameter)
                        .add(parameter.toBuilder().completionCandidates(names).build());
            }
        }
        for (OptionSpec option : List.copyOf(command.options())) {
            if (option.type().isEnum()) {
                List<String> values = Stream.of(option.type().getEnumConstants())
                        .map(value -> value.toString().toLowerCase(Locale.ROOT))
                        .toList();
                command.remove(option)
                        .add(option.toBuilder().completionCandidates(values).build());
            }
        }
    }
}
