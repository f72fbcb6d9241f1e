package dev.tilesmith.cli;

import com.palantir.javapoet.CodeBlock;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.samples.Catalog;
import dev.tilesmith.samples.Sample;
import java.lang.reflect.Constructor;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How generated Java gets hold of an operator.
 *
 * @param classes those that {@code code} names, and those around them
 */
record OperatorExpression(CodeBlock code, List<Class<?>> classes) {
  private static final String BUILT_IN_PACKAGE = "generated";

  /** Where a launcher goes unless told otherwise: beside a user's kernel, which may be hidden. */
  static String defaultPackage(Sample sample) {
    return Catalog.all().contains(sample)
        ? BUILT_IN_PACKAGE
        : sample.operator().forward().getClass().getPackageName();
  }

  /** An expression that compiles in the package {@code from}. */
  static OperatorExpression of(Sample sample, String from) {
    if (Catalog.all().contains(sample)) {
      CodeBlock code = CodeBlock.of("$T.get($S).operator()", Catalog.class, sample.name());
      return new OperatorExpression(code, List.of());
    }
    Operator operator = sample.operator();
    CodeBlock code =
        CodeBlock.of(
            "new $T($S, $L, $L)",
            Operator.class,
            operator.name(),
            create(operator.forward(), from),
            operator.backward().map(program -> create(program, from)).orElse(CodeBlock.of("null")));
    return new OperatorExpression(
        code, sample.programs().stream().flatMap(each -> nest(each.getClass())).toList());
  }

  Set<String> simpleNames() {
    return classes.stream().map(Class::getSimpleName).collect(Collectors.toSet());
  }

  private static CodeBlock create(Program program, String from) {
    Class<?> type = program.getClass();
    Constructor<?> constructor =
        Stream.of(type.getDeclaredConstructors())
            .filter(each -> each.getParameterCount() == 0 && type.getCanonicalName() != null)
            .findFirst()
            .orElseThrow(
                () ->
                    new InputException(
                        "a launcher cannot create %s; make it a named class with a constructor that takes nothing"
                            .formatted(type.getName())));
    boolean visible =
        Stream.concat(Stream.of(constructor.getModifiers()), nest(type).map(Class::getModifiers))
            .allMatch(modifiers -> isVisible(modifiers, type.getPackageName(), from));
    if (!visible) {
      throw new InputException(
          "a launcher in the package '%s' cannot see %s; leave out --package, or make the class and its constructor public and put them in a package"
              .formatted(from, type.getName()));
    }
    return CodeBlock.of("new $T()", type);
  }

  private static boolean isVisible(int modifiers, String home, String from) {
    return home.equals(from)
        ? !Modifier.isPrivate(modifiers)
        : Modifier.isPublic(modifiers) && !home.isEmpty();
  }

  private static Stream<Class<?>> nest(Class<?> type) {
    return Stream.<Class<?>>iterate(type, each -> each != null, Class::getEnclosingClass);
  }
}
