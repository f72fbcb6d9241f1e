package dev.tilesmith.cli;

import com.palantir.javapoet.CodeBlock;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.samples.Catalog;
import dev.tilesmith.samples.Sample;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How generated Java gets hold of an operator.
 *
 * @param packageName where {@code code} compiles
 * @param classNames the simple names that it relies on
 */
record OperatorExpression(String packageName, CodeBlock code, Set<String> classNames) {
    static OperatorExpression builtIn(Sample sample, @Nullable String packageName) {
        return new OperatorExpression(
                Objects.requireNonNullElse(packageName, "generated"),
                CodeBlock.of("$T.get($S).operator()", Catalog.class, sample.name()),
                Set.of());
    }

    /**
     * An author's operator, by default seen from its own package.
     *
     * @param origin a static field that holds it or its sample, or its program's constructor
     */
    static OperatorExpression of(Member origin, @Nullable String packageName) {
        Class<?> type = origin.getDeclaringClass();
        String from = Objects.requireNonNullElse(packageName, type.getPackageName());
        requireVisible(origin, from);
        CodeBlock code = origin instanceof Field field
                ? CodeBlock.of(field.getType() == Sample.class ? "$T.$L.operator()" : "$T.$L", type, field.getName())
                : CodeBlock.of("$T.of(new $T())", Operator.class, type);
        return new OperatorExpression(
                from, code, nest(type).map(Class::getSimpleName).collect(Collectors.toSet()));
    }

    private static void requireVisible(Member origin, String from) {
        Class<?> type = origin.getDeclaringClass();
        String what =
                origin instanceof Field ? type.getName() + "." + origin.getName() : "new " + type.getName() + "()";
        var modifiers = Stream.concat(
                        Stream.of(origin.getModifiers()), nest(type).map(Class::getModifiers))
                .toList();
        if (type.getCanonicalName() == null || modifiers.stream().anyMatch(Modifier::isPrivate)) {
            throw new InputException(
                    "a launcher cannot reach " + what + "; put it in a named class, with nothing private");
        }
        boolean isPublic =
                !type.getPackageName().isEmpty() && modifiers.stream().allMatch(Modifier::isPublic);
        if (!isPublic && !from.equals(type.getPackageName())) {
            throw new InputException(
                    "a launcher in '%s' cannot reach %s; leave out --package, or make it public in a named package"
                            .formatted(from, what));
        }
    }

    private static Stream<Class<?>> nest(Class<?> type) {
        return Stream.<Class<?>>iterate(type, each -> each != null, Class::getEnclosingClass);
    }
}
