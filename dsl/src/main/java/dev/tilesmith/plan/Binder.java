package dev.tilesmith.plan;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Binding.Given;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Works out a {@link Binding}, and words what is wrong with a call that has none. */
final class Binder {
    private final Signature signature;
    private final Map<String, Given> given;
    private final Map<String, Long> dimensions = new LinkedHashMap<>();
    private final Map<String, DType> types = new LinkedHashMap<>();

    Binder(Signature signature, Map<String, Given> given) {
        this.signature = signature;
        this.given = given;
    }

    Binding bind(Set<String> options, boolean save) {
        checkNames(
                "tensor",
                given.keySet(),
                signature.tensors().stream().map(TensorSpec::name).toList());
        checkNames(
                "option",
                options,
                Stream.concat(signature.scalars().stream(), signature.flags().stream())
                        .toList());
        signature.tensors().forEach(spec -> readDimensions(spec));
        checkNamed();
        countSequences();
        signature.tensors().stream()
                .filter(spec -> spec.role().isInput() && spec.optional())
                .forEach(spec ->
                        dimensions.put(Binding.presence(spec.name()), given.containsKey(spec.name()) ? 1L : 0L));
        signature.derived().forEach((name, size) -> dimensions.put(name, size.evaluate(dimensions)));
        checkDimensions();
        for (TensorSpec spec : signature.tensors()) {
            Given tensor = given.get(spec.name());
            if (tensor != null) {
                check(spec, tensor);
                types.put(spec.name(), tensor.type());
            } else if (isProduced(spec, save)) {
                types.put(spec.name(), allowedTypes(spec).getFirst());
            }
        }
        Map<String, Long> fixed = new LinkedHashMap<>(dimensions);
        fixed.keySet().retainAll(signature.fixed());
        var specialization = new Specialization(
                Collections.unmodifiableMap(fixed),
                Collections.unmodifiableMap(types),
                Collections.unmodifiableSet(new TreeSet<>(options)));
        return new Binding(Collections.unmodifiableMap(dimensions), specialization, specialization);
    }

    private void checkNames(String kind, Set<String> names, List<String> known) {
        new TreeSet<>(names).forEach(name -> InputException.requireKnown(signature.name(), kind, name, known));
    }

    /** The first tensor to name a dimension sets it. */
    private void readDimensions(TensorSpec spec) {
        Given tensor = given.get(spec.name());
        if (tensor == null) {
            if (spec.role().isInput() && !spec.optional()) {
                throw error("tensor '" + spec.name() + "' is missing; pass it with shape " + spec.shape());
            }
            return;
        }
        if (tensor.shape().size() != spec.shape().size()) {
            throw error("'" + spec.name() + "' has shape " + tensor.shape() + " but must be " + spec.shape());
        }
        for (int axis = 0; axis < spec.shape().size(); axis++) {
            if (spec.shape().get(axis) instanceof Expr.Dimension(String name)) {
                dimensions.putIfAbsent(name, tensor.shape().get(axis));
            }
        }
    }

    /** An output cannot be allocated if no tensor that was passed tells one of its dimensions. */
    private void checkNamed() {
        Signature.Packing packing = signature.packing();
        for (TensorSpec spec : signature.tensors()) {
            for (Expr size : spec.shape()) {
                if (size instanceof Expr.Dimension(String name)
                        && isProduced(spec, false)
                        && !dimensions.containsKey(name)
                        && !signature.derived().containsKey(name)
                        && (packing == null || !name.equals(packing.count()))) {
                    throw error(
                            "no input tells the size %s; pass the output '%s', or declare it with inOut or a constant size"
                                    .formatted(name, spec.name()));
                }
            }
        }
    }

    private void countSequences() {
        Signature.Packing packing = signature.packing();
        if (packing == null) {
            return;
        }
        long batch = size(packing.batch());
        Given offsets = given.get(packing.offsets());
        if (offsets != null && batch != 1) {
            throw error("with '%s', %s must be 1, not %s; join the sequences along %s"
                    .formatted(packing.offsets(), packing.batch(), batch, packing.time()));
        }
        long count = offsets == null ? batch : offsets.shape().getFirst() - 1;
        if (count < 0) {
            throw error("'" + packing.offsets() + "' is empty; it must rise from 0 to " + packing.time());
        }
        dimensions.put(packing.count(), count);
    }

    private void checkDimensions() {
        dimensions.forEach((name, size) -> {
            long limit = signature.limits().getOrDefault(name, Binding.MAX_DIMENSION);
            if (size > limit) {
                throw error(name + " is " + size + ", over the limit of " + limit + "; split the input along " + name);
            }
            if (size == 0 && signature.fixed().contains(name)) {
                throw error(name + " is 0; it must be at least 1");
            }
        });
        for (Signature.Divisibility rule : signature.divisibilities()) {
            long divisor = size(rule.divisor());
            long dividend = size(rule.dividend());
            if (divisor == 0 || dividend % divisor != 0) {
                throw error(
                        rule.divisor() + " is " + divisor + " but must divide " + rule.dividend() + " = " + dividend);
            }
        }
    }

    private void check(TensorSpec spec, Given tensor) {
        List<Long> shape = LongStream.of(spec.shape(dimensions)).boxed().toList();
        if (!shape.equals(tensor.shape())) {
            throw error("'%s' has shape %s but must be %s = %s"
                    .formatted(spec.name(), tensor.shape(), spec.shape(), shape));
        }
        if (spec.presentWith() != null && !given.containsKey(spec.presentWith())) {
            throw error(
                    "'" + spec.name() + "' is produced only with '" + spec.presentWith() + "'; pass both or neither");
        }
        List<DType> allowed = allowedTypes(spec);
        if (!allowed.contains(tensor.type())) {
            String choices = allowed.stream().map(DType::toString).collect(Collectors.joining(" or "));
            String reason = spec.typeOf() == null ? "" : ", as '" + spec.typeOf() + "' is " + allowed.getFirst();
            throw error("'" + spec.name() + "' is " + tensor.type() + " but must be " + choices + reason);
        }
    }

    private boolean isProduced(TensorSpec spec, boolean save) {
        boolean wanted = spec.role() == TensorSpec.Role.OUT || (save && spec.role() == TensorSpec.Role.SAVED);
        return wanted && (spec.presentWith() == null || given.containsKey(spec.presentWith()));
    }

    private List<DType> allowedTypes(TensorSpec spec) {
        Stream<DType> inherited = Stream.ofNullable(spec.typeOf() == null ? null : types.get(spec.typeOf()));
        return Stream.concat(inherited, spec.types().stream()).distinct().toList();
    }

    private long size(String dimension) {
        return new Expr.Dimension(dimension).evaluate(dimensions);
    }

    private InputException error(String message) {
        return new InputException(signature.name() + ": " + message);
    }
}
