package dev.tilesmith.cli.export;

import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.autotune.Winner;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Plan;
import dev.tilesmith.plan.Specialization;
import dev.tilesmith.runtime.AnySize;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.runtime.Parallel;
import dev.tilesmith.runtime.cuda.CubinCache;
import dev.tilesmith.runtime.cuda.Nvrtc;
import dev.tilesmith.samples.Pass;
import dev.tilesmith.samples.Problem;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Chooses, compiles and writes the plans of some cases as a Python package. It needs no GPU. */
public final class TorchExport {
    /**
     * How to export.
     *
     * @param exact whether to leave out the {@link Variants} that a case does not call itself
     * @param gpu a part of the name of the GPU model whose winners to take
     */
    public record Settings(Target target, boolean exact, String gpu, Path cacheFolder) {}

    private record Variant(Pass pass, Optional<Map<String, Integer>> forced) {}

    private final Settings settings;
    private final List<Winner> winners;
    private final PlanCompiler compiler;
    private final Map<String, Operator> operators = new LinkedHashMap<>();
    private final Map<String, Variant> variants = new LinkedHashMap<>();
    private final Set<String> tunedOn = new ConcurrentSkipListSet<>();

    public TorchExport(Settings settings) {
        this.settings = settings;
        TuningCache cache = new TuningCache(settings.cacheFolder());
        String gpu = settings.gpu().strip().toLowerCase(Locale.ROOT), nvrtc = Nvrtc.version();
        winners = Stream.concat(cache.list().stream(), cache.shipped().stream())
                .filter(winner -> winner.platform().nvrtc().equals(nvrtc))
                .filter(winner ->
                        winner.platform().gpu().toLowerCase(Locale.ROOT).contains(gpu))
                .toList();
        compiler = new PlanCompiler(settings.target());
    }

    /** Adds one pass of a case. With {@code forced} tunables it gets one plan, whatever has won. */
    public void add(Problem problem, Pass pass, Optional<Map<String, Integer>> forced) {
        operators.put(problem.sample().name(), problem.sample().operator());
        boolean training = problem.passes().size() > 1;
        for (Pass wanted :
                settings.exact() ? List.of(pass) : Variants.of(pass, training).values()) {
            Variants.byOutputs(wanted)
                    .forEach(each -> variants.putIfAbsent(Variants.name(each), new Variant(each, forced)));
        }
    }

    /** Makes the package in {@code folder}, or adds to it. Nothing is written until all compiles. */
    public void write(Path folder, Consumer<String> progress) {
        TorchPackage python = new TorchPackage(folder, operators.values());
        Map<String, ArrayNode> plans = Parallel.map(
                        List.copyOf(variants.entrySet()),
                        variant -> Map.entry(variant.getKey(), plans(variant.getValue())))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
        progress.accept("%s: %s variants, %s kernels; %s"
                .formatted(
                        settings.target().architecture(),
                        variants.size(),
                        compiler.kernels(),
                        tunedOn.isEmpty()
                                ? "no tuning winners are used"
                                : "with the winners of " + String.join(", ", tunedOn)));
        CubinCache cubins = new CubinCache(settings.cacheFolder());
        python.write(settings.target(), plans, compiler.compile(cubins));
    }

    /** The plan for sizes that no winner is near, then the others; each lists its size classes. */
    private ArrayNode plans(Variant variant) {
        Pass pass = variant.pass();
        ArrayNode plans = JsonNodeFactory.instance.arrayNode().add(fallback(variant));
        if (variant.forced().isPresent()) {
            return plans;
        }
        Map<Map<String, Integer>, Optional<ObjectNode>> lowered = new HashMap<>();
        Function<Map<String, Integer>, Optional<ObjectNode>> planOf =
                choices -> lowered.computeIfAbsent(choices, _ -> add(plans, pass, choices));
        AnySize call = new AnySize(pass.program(), pass.binding());
        for (AnySize.Choice won :
                call.choices(winners, choices -> planOf.apply(choices).isPresent())) {
            ObjectNode plan = planOf.apply(won.configuration()).orElseThrow();
            won.sizes().forEach(plan.withArrayProperty("tuned_for").addObject()::put);
            tunedOn.add(won.gpu());
        }
        return plans;
    }

    /** Finds or adds the plan of a configuration, unless this variant or GPU cannot have it. */
    private Optional<ObjectNode> add(ArrayNode plans, Pass pass, Map<String, Integer> choices) {
        Plan plan;
        try {
            plan = pass.program().trace(pass.binding().specialization(), choices);
        } catch (InputException outsideSearchSpace) {
            return Optional.empty();
        }
        Optional<ObjectNode> lowered = compiler.lower(pass, plan);
        JsonNode fallback = plans.get(0);
        if (lowered.isPresent() && lowered.get().get("configuration").equals(fallback.get("configuration"))) {
            return Optional.of((ObjectNode) fallback);
        }
        lowered.ifPresent(plans::add);
        return lowered;
    }

    /** The forced or default configuration, or else the first that fits. */
    private ObjectNode fallback(Variant variant) {
        Pass pass = variant.pass();
        Specialization specialization = pass.binding().specialization();
        Map<String, Integer> forced = variant.forced().orElse(Map.of());
        return compiler.lower(pass, pass.program().trace(specialization, forced))
                .or(() -> compiler.lower(pass, pass.firstThatFits(forced, settings.target())))
                .orElseThrow(() -> new InputException(
                        "%s does not fit the shared memory of %s; see --resources, and use smaller sizes or another --config"
                                .formatted(pass.name(), settings.target().architecture())));
    }
}
