package dev.tilesmith.cli;

import com.palantir.javapoet.JavaFile;
import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.autotune.Winner;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.codegen.launcher.LauncherSource;
import dev.tilesmith.codegen.launcher.LauncherSpec;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.plan.Plan;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.runtime.StoredWinners;
import dev.tilesmith.samples.Pass;
import dev.tilesmith.samples.Sample;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code --target java}: a typed launcher, the winners to ship with it, and their CUDA. */
final class JavaGenerator implements Generator {
  private final @Nullable String packageName;

  JavaGenerator(@Nullable String packageName) {
    this.packageName = packageName;
  }

  @Override
  public void generate(Request request) {
    Path folder = request.requireFolder();
    var problem = request.onlyCase().problem();
    Sample sample = problem.sample();
    JavaFile launcher = launcher(sample, request.config());
    Map<String, String> files = new LinkedHashMap<>();
    files.put(launcher.toJavaFileObject().getName(), launcher.toString());

    TuningCache cache = new TuningCache(TuningCache.defaultFolder());
    List<Winner> winners = new ArrayList<>();
    for (Pass pass : problem.passes()) {
      Optional<Map<String, Integer>> forced = request.config().forced(sample, pass.program());
      List<Winner> stored =
          forced.isPresent() ? List.of() : StoredWinners.of(cache, pass.program(), pass.binding());
      winners.addAll(stored);
      Optional<Winner> shown =
          stored.stream().filter(w -> fits(pass, w, request.target())).findFirst();
      Plan plan = trace(pass, forced.or(() -> shown.map(Winner::configuration)).orElse(Map.of()));
      CudaGenerator.add(pass, plan, request, files);
      String source =
          shown
              .map(winner -> "tuned on " + winner.platform())
              .orElse(forced.isPresent() ? "forced" : "the default, as no winner is stored");
      request
          .out()
          .println(pass.name() + ": " + Text.pairs(plan.configuration()) + " (" + source + ")");
    }
    if (!winners.isEmpty()) {
      files.put(TuningCache.SHIPPED, winnersFile(folder.resolve(TuningCache.SHIPPED), winners));
    }
    request.write(files);
  }

  JavaFile launcher(Sample sample, ConfigOption config) {
    Operator operator = sample.operator();
    String home =
        packageName == null ? OperatorExpression.defaultPackage(sample) : packageName.strip();
    OperatorExpression expression = OperatorExpression.of(sample, home);
    Function<Program, LauncherSpec.Pass> pass =
        program ->
            new LauncherSpec.Pass(program.signature(), config.forced(sample, program).orElse(null));
    return LauncherSource.of(
        new LauncherSpec(
            home,
            operator.name(),
            expression.code(),
            expression.simpleNames(),
            pass.apply(operator.forward()),
            operator.backward().map(pass).orElse(null),
            operator.gradientInputs(),
            operator.scalars(),
            operator.flags()));
  }

  private static Plan trace(Pass pass, Map<String, Integer> choices) {
    return pass.program().trace(pass.binding().specialization(), choices);
  }

  /** A winner may come from a GPU with more shared memory than the target has. */
  private static boolean fits(Pass pass, Winner winner, Target target) {
    return trace(pass, winner.configuration()).launches().stream()
        .allMatch(launch -> pass.lower(launch, target).sharedBytes() <= target.sharedBytes());
  }

  /** Keeps what earlier commands put there, so that a folder can serve many shapes and kernels. */
  private static String winnersFile(Path earlier, List<Winner> winners) {
    try {
      Path scratch = Files.createTempDirectory("tilesmith");
      try {
        TuningCache merged = new TuningCache(scratch);
        if (Files.exists(earlier)) {
          merged.merge(earlier);
        }
        winners.forEach(merged::store);
        return Files.readString(merged.file());
      } finally {
        try (Stream<Path> files = Files.list(scratch)) {
          files.forEach(file -> file.toFile().delete());
        }
        Files.delete(scratch);
      }
    } catch (IOException e) {
      throw new UncheckedIOException("cannot use the temporary folder: " + e.getMessage(), e);
    }
  }
}
