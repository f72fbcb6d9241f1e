package dev.tilesmith.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.codegen.Compiler;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.plan.Addressing;
import dev.tilesmith.plan.Binding;
import dev.tilesmith.plan.Launch;
import dev.tilesmith.runtime.cuda.Nvrtc;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** {@link CallContract} runs them; this shows without a GPU that they are valid CUDA. */
final class SpecialConstantsTest {
    @Test
    void specialConstantsCompile() {
        Program program = new Programs.Constants();
        Binding binding = Binding.of(program.signature(), Map.of(), Set.of(), false);
        Launch launch =
                program.trace(binding.specialization(), Map.of()).launches().getFirst();
        var addressing = Map.of("floats", new Addressing(1), "longs", new Addressing(1));
        String source = Compiler.cuda(Compiler.lower(launch, addressing, Target.SM_80));
        assertThat(Nvrtc.compile(source, "sm_80").log()).doesNotContain("warning");
    }
}
