package dev.tilesmith.cli.export;

import dev.tilesmith.plan.Expr;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Signature;
import dev.tilesmith.plan.TensorSpec;
import dev.tilesmith.plan.TensorSpec.Role;
import dev.tilesmith.runtime.Operator;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** An operator's signatures as JSON: what a loader needs to check a call and find its plans. */
final class SignatureFile {
    private static final Set<Role> FUNCTIONAL = Set.of(Role.IN, Role.OUT, Role.SAVED);

    private SignatureFile() {}

    static String toJson(Operator operator) {
        operator.gradientInputs().forEach(spec -> requireResult(operator, spec.name()));
        ObjectNode file = JsonNodeFactory.instance.objectNode();
        file.put("format", PlanFile.FORMAT).put("operator", operator.name());
        fill(file.putObject("forward"), operator.forward().signature());
        operator.backward().ifPresent(program -> fill(file.putObject("backward"), program.signature()));
        return PlanFile.text(file);
    }

    /** Autograd can supply only the gradients of results. */
    private static void requireResult(Operator operator, String gradient) {
        if (operator.forward().signature().tensors().stream()
                .noneMatch(spec -> spec.role() == Role.OUT && gradient.equals("d" + spec.name()))) {
            throw new InputException(
                    "the backward pass of %s takes '%s', which autograd cannot supply; name a gradient d + its output's name"
                            .formatted(operator.name(), gradient));
        }
    }

    private static void fill(ObjectNode node, Signature signature) {
        node.put("program", signature.name());
        ObjectNode tensors = node.putObject("tensors");
        for (TensorSpec spec : signature.tensors()) {
            if (!FUNCTIONAL.contains(spec.role())) {
                throw new InputException("%s changes '%s' in place, which an export cannot; write to an output instead"
                        .formatted(signature.name(), spec.name()));
            }
            ObjectNode tensor = PlanFile.add(tensors, spec);
            spec.types().stream().map(Object::toString).forEach(tensor.putArray("dtypes")::add);
            tensor.put("dtype_of", spec.typeOf()).put("optional", spec.optional());
            tensor.put("present_with", spec.presentWith());
        }
        signature.fixed().forEach(node.putArray("fixed")::add);
        putAll(node.putObject("derived"), signature.derived());
        new TreeMap<>(signature.limits()).forEach(node.putObject("limits")::put);
        ArrayNode rules = node.putArray("divides");
        signature
                .divisibilities()
                .forEach(rule -> rules.addArray().add(rule.divisor()).add(rule.dividend()));
        Signature.Packing packing = signature.packing();
        if (packing != null) {
            ObjectNode names = node.putObject("packing").put("offsets", packing.offsets());
            names.put("batch", packing.batch()).put("time", packing.time()).put("count", packing.count());
        }
        signature.scalars().forEach(node.putArray("scalars")::add);
        signature.flags().forEach(node.putArray("flags")::add);
        putAll(node.putObject("size_classes"), signature.sizeClasses());
    }

    private static void putAll(ObjectNode node, Map<String, Expr> sizes) {
        sizes.forEach((name, size) -> node.put(name, size.toString()));
    }
}
