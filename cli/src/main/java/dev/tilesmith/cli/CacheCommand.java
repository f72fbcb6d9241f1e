package dev.tilesmith.cli;

import dev.tilesmith.autotune.CacheException;
import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.autotune.Winner;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.cuda.CubinCache;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(description = "Manages the stored winners and cubins. TILESMITH_CACHE names their folder.")
final class CacheCommand extends Subcommand {
    private final TuningCache winners = new TuningCache(TuningCache.defaultFolder());
    private final CubinCache cubins = new CubinCache(TuningCache.defaultFolder());

    private record Stored(Winner winner, String source) {}

    @Override
    public Integer call() {
        throw new InputException("say what to do with the cache: list, show, merge, export or clear");
    }

    @Command(description = "Prints one line for each winner.")
    void list() {
        List<Stored> stored = stored("");
        Table table = new Table("program", "key", "class", "gpu", "source", ">ms", "configuration");
        for (Stored each : stored) {
            Winner winner = each.winner();
            table.add(
                    winner.key().program(),
                    Text.pairs(winner.key().values()),
                    winner.key().shapeClass(),
                    winner.platform().gpu(),
                    each.source(),
                    Text.decimal(winner.ms(), 4),
                    Text.pairs(winner.configuration()));
        }
        if (!stored.isEmpty()) {
            table.print(out(), "");
        }
        out().println(Text.count(stored.size(), "winner")
                + "; the cache is "
                + winners.file()
                + ", beside "
                + Text.bytes(cubins.sizeBytes())
                + " of cubins");
    }

    @Command(description = "Prints all that is stored with each winner.")
    void show(
            @Parameters(
                            arity = "0..1",
                            defaultValue = "",
                            paramLabel = "PREFIX",
                            description = "Of the program's name, such as hgrn.")
                    String prefix) {
        List<Stored> stored = stored(prefix);
        for (Stored each : stored) {
            Winner winner = each.winner();
            Table table = new Table("program", winner.key().program());
            table.add("key", Text.pairs(winner.key().values()));
            table.add("dtypes", Text.pairs(winner.key().dtypes()));
            table.add("class", winner.key().shapeClass());
            table.add("platform", winner.platform());
            table.add("fingerprint", winner.signature().fingerprint());
            table.add("search space", winner.signature().searchSpace());
            table.add("configuration", Text.pairs(winner.configuration()));
            table.add("ms", Text.decimal(winner.ms(), 4) + (winner.complete() ? "" : ", from a sweep cut short"));
            table.add("source", each.source());
            table.print(out(), "");
            out().println();
        }
        out().println(Text.count(stored.size(), "winner"));
    }

    @Command(description = "Adds the winners of other files.")
    void merge(@Parameters(arity = "1..*", paramLabel = "FILE") List<Path> files) {
        for (Path file : files) {
            try {
                out().println(file + ": " + Text.count(winners.merge(file), "winner") + " added or changed");
            } catch (CacheException e) {
                throw new InputException(String.valueOf(e.getMessage()), e);
            }
        }
    }

    @Command(description = "Adds the complete winners to a file, to ship as the resource " + TuningCache.SHIPPED + ".")
    void export(@Parameters(paramLabel = "FILE") Path file) {
        try {
            out().println(file + " holds " + Text.count(winners.export(file), "winner"));
        } catch (CacheException e) {
            throw new InputException(String.valueOf(e.getMessage()), e);
        }
    }

    @Command(description = "Deletes the stored winners and cubins.")
    void clear(@Option(names = "--cubins", description = "Keeps the winners.") boolean onlyCubins) {
        if (!onlyCubins) {
            winners.clear();
        }
        try {
            cubins.clear();
        } catch (IOException e) {
            throw new UncheckedIOException("cannot delete the cubin " + e.getMessage(), e);
        }
        out().println("cleared the " + (onlyCubins ? "" : "winners and ") + "cubins in " + TuningCache.defaultFolder());
    }

    private List<Stored> stored(String prefix) {
        return Stream.concat(
                        winners.list().stream().map(winner -> new Stored(winner, "tuned")),
                        winners.shipped().stream().map(winner -> new Stored(winner, "shipped")))
                .filter(each -> Text.startsWith(each.winner().key().program(), prefix))
                .toList();
    }
}
