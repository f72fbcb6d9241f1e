package dev.tilesmith.cli;

import dev.tilesmith.autotune.SweepOptions;
import dev.tilesmith.autotune.SweepResult;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.Call;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceException;
import dev.tilesmith.runtime.Tensors;
import dev.tilesmith.runtime.TuningPolicy;
import dev.tilesmith.samples.Pass;
import dev.tilesmith.samples.Problem;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Times every configuration on the GPU, and stores the winners.")
final class TuneCommand extends Subcommand {
  @Mixin private Selection selection = new Selection();
  @Mixin private DeviceOptions devices = new DeviceOptions();

  @Option(names = "--top", paramLabel = "N", description = "Ranks N configurations. Default: 10.")
  private int top = 10;

  @Option(names = "--resume", description = "Skips what the cache has a winner for.")
  private boolean resume;

  /** Cases that differ only in having a backward pass may share their forward pass. */
  private final Set<Pass> swept = new HashSet<>();

  @Override
  public Integer call() {
    if (top < 1) {
      throw new InputException("--top is " + top + " but must be at least 1");
    }
    List<Selection.Chosen> cases = selection.cases();
    return devices.use(
        err(),
        Double.POSITIVE_INFINITY,
        device -> {
          if (device.gpu().isEmpty()) {
            String problem =
                "only a GPU can be tuned, and this is "
                    + devices.describe(device)
                    + "; 'generate --resources' needs none";
            throw devices.isAuto() ? new DeviceException(problem) : new InputException(problem);
          }
          device.setTuningPolicy(TuningPolicy.MISS);
          return forEach(cases, chosen -> tune(chosen, device));
        });
  }

  private int tune(Selection.Chosen chosen, Device device) {
    Problem problem = chosen.problem();
    var passes = problem.passes().iterator();
    try (Tensors inputs = problem.repeatingInputs(device)) {
      problem
          .job(device, inputs.asMap())
          .run(
              (_, call) -> {
                Pass pass = passes.next();
                tune(Text.oneLine(chosen.name()) + ": " + pass.name(), pass, call);
                return call.run();
              })
          .close();
    }
    return Main.DONE;
  }

  private void tune(String title, Pass pass, Call call) {
    if (resume || !swept.add(pass)) {
      out().println(title + " takes " + Text.configuration(call.plan().configuration()));
      return;
    }
    SweepOptions options = devices.sweep(Double.POSITIVE_INFINITY);
    long start = System.nanoTime();
    SweepResult result = call.sweep(options);
    out()
        .println(
            title
                + ", "
                + Text.count(result.trials().size(), "configuration")
                + " in "
                + Text.decimal((System.nanoTime() - start) / 1e9, 1)
                + " s");
    Ranking.print(result, top, out());
  }
}
