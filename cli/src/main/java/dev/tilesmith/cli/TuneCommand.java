package dev.tilesmith.cli;

import dev.tilesmith.autotune.Lookup;
import dev.tilesmith.autotune.SweepOptions;
import dev.tilesmith.autotune.SweepResult;
import dev.tilesmith.autotune.Winner;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.Call;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceException;
import dev.tilesmith.runtime.Tensors;
import dev.tilesmith.runtime.TuningPolicy;
import dev.tilesmith.samples.Pass;
import dev.tilesmith.samples.Problem;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Times every configuration on the GPU, and stores the winners.")
final class TuneCommand extends Subcommand {
    @Mixin
    private Selection selection = new Selection();

    @Mixin
    private DeviceOptions devices = new DeviceOptions();

    @Option(names = "--top", paramLabel = "N", description = "Ranks N configurations. Default: 10.")
    private int top = 10;

    @Option(
            names = "--resume",
            description = "Skips what has a winner from a complete sweep, and goes on with unfinished sweeps.")
    private boolean resume;

    @Option(names = "--shard", paramLabel = "I/N", description = "Takes part I, from 1, of N parts of the cases.")
    private String shard = "1/1";

    @Option(names = "--json", description = "Prints each sweep as a line of JSON, not as a table.")
    private boolean json;

    @Option(
            names = "--report",
            paramLabel = "FILE.html",
            description = "Writes a page that plots time against each tunable.")
    private @Nullable Path report;

    /** Cases that differ only in having a backward pass may share their forward pass. */
    private final Set<Pass> seen = new HashSet<>();

    private final List<Swept> sweeps = new ArrayList<>();

    @Override
    public Integer call() {
        if (top < 1) {
            throw new InputException("--top is " + top + " but must be at least 1");
        }
        if (report != null) {
            OutputFiles.requireWritable(report, selection.suite());
        }
        List<Selection.Chosen> cases = Shard.parse(shard).of(selection.cases());
        if (cases.isEmpty()) {
            err().println("shard " + shard.strip() + " has no cases");
            return Main.DONE;
        }
        return devices.use(err(), Double.POSITIVE_INFINITY, device -> {
            if (device.gpu().isEmpty()) {
                String problem = "only a GPU can be tuned, and this is "
                        + devices.describe(device)
                        + "; 'generate --resources' needs none";
                throw devices.isAuto() ? new DeviceException(problem) : new InputException(problem);
            }
            device.setTuningPolicy(TuningPolicy.NEVER);
            int status = forEach(cases, chosen -> tune(chosen, device));
            if (report != null && (status == Main.DONE || !sweeps.isEmpty())) {
                OutputFiles.write(report, SweepPage.of(sweeps, top));
            }
            return status;
        });
    }

    private int tune(Selection.Chosen chosen, Device device) {
        Problem problem = chosen.problem();
        // Head-first views may be aligned otherwise than contiguous tensors, and so have other winners.
        if (resume && !problem.spec().headFirst()) {
            List<Winner> stored = problem.passes().stream()
                    .flatMap(pass -> settled(pass, device.winner(pass.program(), pass.binding())).stream())
                    .toList();
            if (stored.size() == problem.passes().size()) {
                stored.forEach(winner -> printStored(chosen.name(), winner));
                return Main.DONE;
            }
        }
        var passes = problem.passes().iterator();
        try (Tensors inputs = problem.repeatingInputs(device)) {
            problem.timedJob(device, inputs.asMap())
                    .run((_, call) -> {
                        tune(
                                chosen.name(),
                                passes.next(),
                                call,
                                device.gpu().orElseThrow().name());
                        return call.run();
                    })
                    .close();
        }
        return Main.DONE;
    }

    private void tune(String name, Pass pass, Call call, String gpu) {
        Optional<Winner> stored = settled(pass, call.winner());
        if (stored.isPresent()) {
            printStored(name, stored.get());
            return;
        }
        seen.add(pass);
        Swept swept;
        try (Progress progress = new Progress(err(), pass.name())) {
            SweepOptions options = devices.sweep(Double.POSITIVE_INFINITY).withListener(progress);
            long start = System.nanoTime();
            SweepResult result = call.sweep(resume ? options.resuming() : options);
            swept = new Swept(name, pass.name(), gpu, (double) (System.nanoTime() - start) / 1e9, result);
        }
        if (report != null) {
            sweeps.add(swept);
        }
        if (json) {
            out().println(swept.json());
        } else {
            out().println(swept.title() + ", " + swept.effort());
            Ranking.print(swept.result(), top, out());
        }
    }

    /** The stored winner, if it spares the pass a sweep. */
    private Optional<Winner> settled(Pass pass, Lookup found) {
        return found instanceof Lookup.Hit(Winner winner, boolean _)
                        && (seen.contains(pass) || (resume && winner.complete()))
                ? Optional.of(winner)
                : Optional.empty();
    }

    private void printStored(String name, Winner winner) {
        String line = Text.oneLine(name) + ": " + winner.key().program() + " takes "
                + Text.configuration(winner.configuration());
        out().println(json ? Swept.json(name, winner) : line);
    }
}
