package dev.tilesmith.cli;

import com.palantir.javapoet.JavaFile;
import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.autotune.Winner;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.codegen.launcher.LauncherSource;
import dev.tilesmith.codegen.launcher.LauncherSpec;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Plan;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.runtime.StoredWinners;
import dev.tilesmith.samples.Pass;
import dev.tilesmith.samples.Problem;
import dev.tilesmith.samples.Sample;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** {@code --target java}: a typed launcher, the winners to ship with it, and their CUDA. */
final class JavaGenerator implements Generator {
    private final KernelFinder kernels;
    private final @Nullable String packageName;
    private final TuningCache cache = new TuningCache(TuningCache.defaultFolder());
    private final List<Winner> winners = new ArrayList<>();

    /** The tunables whose CUDA is written, and where they come from. */
    private record Choice(Map<String, Integer> values, String source) {}

    JavaGenerator(KernelFinder kernels, @Nullable String packageName) {
        this.kernels = kernels;
        this.packageName = packageName == null ? null : packageName.strip();
    }

    @Override
    public void generate(Request request) {
        Path folder = request.requireFolder();
        Problem problem = request.onlyCase().problem();
        JavaFile launcher = launcher(problem.sample(), request.config());
        Map<String, String> files = new LinkedHashMap<>();
        files.put(launcher.toJavaFileObject().getName(), launcher.toString());
        for (Pass pass : problem.passes()) {
            Choice choice = request.config()
                    .forced(problem.sample(), pass.program())
                    .map(forced -> new Choice(forced, "forced"))
                    .orElseGet(() -> tuned(pass, request.target()));
            Plan plan = pass.firstThatFits(choice.values(), request.target());
            CudaGenerator.add(pass, plan, request, files);
            request.out()
                    .println("%s: %s (%s)".formatted(pass.name(), Text.pairs(plan.configuration()), choice.source()));
        }
        request.write(files);
        if (!winners.isEmpty()) {
            cache.export(folder.resolve(TuningCache.SHIPPED), winners);
            request.out().println(folder.resolve(TuningCache.SHIPPED));
        }
    }

    private JavaFile launcher(Sample sample, ConfigOption config) {
        Operator operator = sample.operator();
        OperatorExpression expression = kernels.origin(sample)
                .map(origin -> OperatorExpression.of(origin, packageName))
                .orElseGet(() -> OperatorExpression.builtIn(sample, packageName));
        Function<Program, LauncherSpec.Pass> pass = program -> new LauncherSpec.Pass(
                program.signature(), config.forced(sample, program).orElse(null));
        return LauncherSource.of(new LauncherSpec(
                expression.packageName(),
                operator.name(),
                expression.code(),
                expression.classNames(),
                pass.apply(operator.forward()),
                operator.backward().map(pass).orElse(null),
                operator.gradientInputs(),
                operator.scalars(),
                operator.flags()));
    }

    /** Looks where the runtime would, and keeps the pass's own winners to be shipped. */
    private Choice tuned(Pass pass, Target target) {
        List<Winner> own = StoredWinners.of(cache, pass.program(), pass.binding());
        winners.addAll(own);
        Predicate<Map<String, Integer>> runs = values -> runs(pass, values, target);
        return own.stream()
                .filter(winner -> runs.test(winner.configuration()))
                .map(winner -> new Choice(winner.configuration(), "tuned on " + winner.platform()))
                .findFirst()
                .or(() -> StoredWinners.near(cache, pass.program(), pass.binding(), runs)
                        .map(values -> new Choice(values, "shipped for a similar shape")))
                .orElse(new Choice(Map.of(), "the default, as no winner is stored"));
    }

    /** A winner may come from a GPU with more shared memory, or a call with other tunables. */
    private static boolean runs(Pass pass, Map<String, Integer> values, Target target) {
        try {
            return pass.fits(pass.program().trace(pass.binding().specialization(), values), target);
        } catch (InputException otherTunables) {
            return false;
        }
    }
}
