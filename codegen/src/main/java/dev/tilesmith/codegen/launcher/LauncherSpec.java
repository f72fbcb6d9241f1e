package dev.tilesmith.codegen.launcher;

import com.palantir.javapoet.CodeBlock;
import dev.tilesmith.plan.Signature;
import dev.tilesmith.plan.TensorSpec;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a launcher is written from.
 *
 * @param name the operator's name, from which the class takes its own
 * @param operator a Java expression that gives the runtime's {@code Operator}
 * @param takenNames simple names of the classes in that expression, which no new class may hide
 * @param gradientInputs the inputs that only the backward pass has
 * @param scalars those of either pass, and {@code flags} likewise
 */
public record LauncherSpec(
        String packageName,
        String name,
        CodeBlock operator,
        Set<String> takenNames,
        Pass forward,
        @Nullable Pass backward,
        List<TensorSpec> gradientInputs,
        List<String> scalars,
        List<String> flags) {

    /** One program, with the tunables to force on it unless they are left to the tuner. */
    public record Pass(Signature signature, @Nullable Map<String, Integer> forced) {}
}
