package dev.tilesmith.samples;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Expr;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Signature;
import dev.tilesmith.plan.TensorSpec;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.samples.api.Axes;
import dev.tilesmith.samples.cases.Case;
import dev.tilesmith.samples.cases.CaseReader;
import dev.tilesmith.samples.cases.Draw;
import dev.tilesmith.samples.reference.Arguments;
import dev.tilesmith.samples.reference.Array;
import dev.tilesmith.samples.reference.Reference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Draws an operator's inputs from its signature: floats are standard normal, and integers are uniform below the
 * dimension that they index, or else below the smallest one.
 */
final class SignatureReference implements Reference {
    private static final long EXAMPLE_SIZE = 64;

    private final Operator operator;
    private final @Nullable Function<Arguments, Map<String, Array>> definition;
    private final Signature forward;
    private final Signature.@Nullable Packing packing;

    /** The dimensions that a case has to give. */
    private final List<String> dimensions;

    SignatureReference(Operator operator, @Nullable Function<Arguments, Map<String, Array>> definition) {
        this.operator = operator;
        this.definition = definition;
        forward = operator.forward().signature();
        packing = forward.packing();
        dimensions = inputs(true)
                .flatMap(spec -> spec.shape().stream())
                .flatMap(SignatureReference::names)
                .filter(this::isFree)
                .distinct()
                .toList();
        for (String name : dimensions) {
            if (!CaseReader.canBeSize(name)
                    || dimensions.stream().filter(name::equalsIgnoreCase).count() > 1) {
                throw new InputException(
                        "%s: a shape cannot tell the dimension '%s' from another of its fields; rename it"
                                .formatted(operator.name(), name));
            }
        }
    }

    /** A small shape. */
    String example() {
        return dimensions.stream()
                .map(name ->
                        name + "=" + Math.min(EXAMPLE_SIZE, forward.limits().getOrDefault(name, EXAMPLE_SIZE)))
                .collect(Collectors.joining(","));
    }

    @Override
    public List<String> fields() {
        List<String> fields = new ArrayList<>(
                dimensions.stream().map(SignatureReference::field).toList());
        // A size that only outputs have is let through, so that binding can say what is wrong with it.
        forward.tensors().stream()
                .flatMap(spec -> spec.shape().stream())
                .flatMap(SignatureReference::names)
                .filter(this::isFree)
                .map(SignatureReference::field)
                .distinct()
                .filter(name -> dimensions.stream().noneMatch(name::equalsIgnoreCase))
                .forEach(fields::add);
        if (packing != null) {
            fields.add("lengths");
        }
        if (!optionalInputs().isEmpty()) {
            fields.add("with");
        }
        if (operator.backward().isPresent()) {
            fields.add("backward");
        }
        return fields;
    }

    @Override
    public void draw(Case spec, Draw draw) {
        checkOptional(spec);
        Map<String, Long> sizes = sizes(spec);
        Axes axes = Axes.of(operator, Map.of(), spec.headFirst());
        Map<String, DType> types = new HashMap<>();
        for (TensorSpec input : inputs(spec.backward()).toList()) {
            String name = input.name();
            if (isOffsets(name)) {
                if (!spec.lengths().isEmpty()) {
                    draw.offsets(name);
                }
            } else if (!input.optional() || spec.with().stream().anyMatch(name::equalsIgnoreCase)) {
                DType type = spec.dtypes().getOrDefault(name, usualType(input, spec, types));
                types.put(name, type);
                long[] shape = input.shape(sizes);
                if (axes.swaps(name)) {
                    shape[1] = shape[2];
                    shape[2] = input.shape(sizes)[1];
                }
                long bound = Math.max(1, bound(input, sizes));
                draw.tensor(
                        name,
                        type,
                        type.isFloat()
                                ? draw.normal(name, 1)
                                : draw.each(name, random -> (double) random.nextLong(bound)),
                        shape);
            }
        }
        if (spec.given().contains("dtype") && !types.containsValue(spec.dtype())) {
            throw new InputException("no input of %s is %s; leave dtype out".formatted(operator.name(), spec.dtype()));
        }
    }

    @Override
    public boolean isDefined() {
        return definition != null;
    }

    @Override
    public Map<String, Array> evaluate(Arguments arguments) {
        return Objects.requireNonNull(definition, "there is no definition").apply(arguments);
    }

    private Map<String, Long> sizes(Case spec) {
        Map<String, Long> sizes = new HashMap<>();
        if (packing != null && !spec.lengths().isEmpty()) {
            if (spec.sizes().containsKey(field(packing.batch())) || spec.sizes().containsKey(field(packing.time()))) {
                throw new InputException(
                        "give either %s and %s, or lengths".formatted(packing.batch(), packing.time()));
            }
            sizes.put(packing.batch(), 1L);
            sizes.put(
                    packing.time(),
                    spec.lengths().stream().mapToLong(Long::longValue).sum());
            sizes.put(packing.count(), (long) spec.lengths().size());
        }
        dimensions.forEach(name -> sizes.computeIfAbsent(name, _ -> spec.size(field(name))));
        if (packing != null) {
            sizes.putIfAbsent(packing.count(), new Expr.Dimension(packing.batch()).evaluate(sizes));
        }
        forward.derived().forEach((name, size) -> sizes.put(name, size.evaluate(sizes)));
        return sizes;
    }

    private void checkOptional(Case spec) {
        List<String> optional = optionalInputs();
        for (String name : spec.with()) {
            if (optional.stream().noneMatch(name::equalsIgnoreCase)) {
                throw new InputException("%s has no optional input '%s'; use %s"
                        .formatted(operator.name(), name, String.join(", ", optional)));
            }
        }
    }

    private List<String> optionalInputs() {
        return inputs(true)
                .filter(TensorSpec::optional)
                .map(TensorSpec::name)
                .filter(name -> !isOffsets(name))
                .toList();
    }

    /** Whether a dimension does not follow from the others. */
    private boolean isFree(String dimension) {
        return !forward.derived().containsKey(dimension) && (packing == null || !dimension.equals(packing.count()));
    }

    private boolean isOffsets(String tensor) {
        return packing != null && packing.offsets().equals(tensor);
    }

    private Stream<TensorSpec> inputs(boolean withGradients) {
        return Stream.concat(
                operator.inputs().stream(), withGradients ? operator.gradientInputs().stream() : Stream.empty());
    }

    private static DType usualType(TensorSpec input, Case spec, Map<String, DType> earlier) {
        if (input.typeOf() != null) {
            return earlier.getOrDefault(input.typeOf(), spec.dtype());
        }
        return input.types().contains(spec.dtype())
                ? spec.dtype()
                : input.types().getFirst();
    }

    private static long bound(TensorSpec input, Map<String, Long> sizes) {
        Expr indexed = input.indicesOf();
        return indexed != null && names(indexed).allMatch(sizes::containsKey)
                ? indexed.evaluate(sizes)
                : sizes.values().stream().min(Long::compare).orElse(EXAMPLE_SIZE);
    }

    private static Stream<String> names(Expr size) {
        return switch (size) {
            case Expr.Constant _ -> Stream.empty();
            case Expr.Dimension(String name) -> Stream.of(name);
            case Expr.Binary binary -> Stream.concat(names(binary.left()), names(binary.right()));
        };
    }

    private static String field(String dimension) {
        return dimension.toUpperCase(Locale.ROOT);
    }
}
