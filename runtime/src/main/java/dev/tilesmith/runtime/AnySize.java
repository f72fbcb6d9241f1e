package dev.tilesmith.runtime;

import dev.tilesmith.autotune.Platform;
import dev.tilesmith.autotune.TuningKey;
import dev.tilesmith.autotune.Winner;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Addressing;
import dev.tilesmith.plan.Binding;
import dev.tilesmith.plan.Plan;
import dev.tilesmith.plan.TensorSpec;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** A call whose run-time dimensions are not known yet, for those who compile ahead of time. */
public record AnySize(Program program, Binding binding) {
    /** A configuration that won on {@code gpu}, with the upper end of each of its size classes. */
    public record Choice(Map<String, Long> sizes, String gpu, Map<String, Integer> configuration) {}

    /** The accesses that contiguous tensors allow at every size, a plan's workspaces included. */
    public Map<String, Addressing> addressing(Plan plan) {
        return frame().with(plan.workspaces()).addressing();
    }

    /**
     * For each size class among {@code winners}, the nearest one that is valid and that the call {@code takes}. Of
     * several platforms, the first listed counts.
     */
    public List<Choice> choices(List<Winner> winners, Predicate<Map<String, Integer>> takes) {
        TuningKey key = TuningKeys.of(program, frame());
        ShapeClass shape = ShapeClass.parse(key.shapeClass());
        Map<Map<String, Long>, List<Winner>> bySizes = new LinkedHashMap<>();
        for (Winner winner : winners) {
            if (winner.key().program().equals(key.program())) {
                Map<String, Long> sizes =
                        ShapeClass.parse(winner.key().shapeClass()).sizes();
                bySizes.computeIfAbsent(sizes, _ -> new ArrayList<>()).add(winner);
            }
        }
        List<Choice> choices = new ArrayList<>();
        bySizes.keySet().removeIf(sizes -> !sizes.keySet().equals(shape.sizes().keySet()));
        bySizes.forEach((sizes, rivals) -> {
            var sized = new ShapeClass(shape.dimensions(), shape.options(), shape.alignments(), sizes);
            var near = new NearWinners(
                    program, new TuningKey(key.program(), key.values(), key.dtypes(), sized.toString()));
            for (Platform platform :
                    rivals.stream().map(Winner::platform).distinct().toList()) {
                Optional<Map<String, Integer>> found = near.among(rivals, platform, takes);
                if (found.isPresent()) {
                    choices.add(new Choice(sizes, platform.gpu(), found.get()));
                    break;
                }
            }
        });
        return choices;
    }

    /** Takes every tensor for a workspace, whose alignment already may not depend on a length. */
    private Frame frame() {
        List<TensorSpec> dense = new ArrayList<>();
        for (TensorSpec spec : program.signature().tensors()) {
            DType type = binding.specialization().tensors().get(spec.name());
            if (type != null) {
                dense.add(new TensorSpec(
                        spec.name(),
                        spec.role(),
                        spec.shape(),
                        List.of(type),
                        null,
                        spec.optional(),
                        null,
                        null,
                        null));
            }
        }
        return new Frame(binding, List.of()).with(dense);
    }
}
