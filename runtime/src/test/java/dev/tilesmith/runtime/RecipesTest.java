package dev.tilesmith.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.codegen.Compiler;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Addressing;
import dev.tilesmith.plan.Binding;
import dev.tilesmith.plan.Launch;
import dev.tilesmith.plan.Plan;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

final class RecipesTest {
    @Test
    void equalRecipesMeanEqualSources() {
        Program scale = new Programs.Scale();
        Map<String, String> sources = new HashMap<>();
        for (DType type : List.of(DType.BF16, DType.F16)) {
            for (Set<String> options : List.of(Set.<String>of(), Set.of("negate"), Set.of("factor"))) {
                Binding binding =
                        Binding.of(scale.signature(), Map.of("x", Binding.Given.of(type, 1, 5, 8)), options, false);
                for (Plan plan : scale.traceAll(binding.specialization())) {
                    for (int vector : new int[] {1, 8}) {
                        Launch launch = plan.launches().getFirst();
                        var addressing = Map.of("x", new Addressing(vector), "y", new Addressing(8));
                        String source = Compiler.cuda(Compiler.lower(launch, addressing, Target.SM_90));
                        assertThat(sources.computeIfAbsent(Recipes.of(launch, addressing, Target.SM_90), _ -> source))
                                .isEqualTo(source);
                        assertThat(sources).doesNotContainKey(Recipes.of(launch, addressing, Target.SM_80));
                    }
                }
            }
        }
        assertThat(sources).hasSize(2 * 3 * 3 * 2);
    }
}
