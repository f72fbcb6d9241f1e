package dev.tilesmith.samples;

import dev.tilesmith.codegen.Compiler;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.codegen.thread.ThreadKernel;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.ir.TensorRef;
import dev.tilesmith.plan.Addressing;
import dev.tilesmith.plan.Binding;
import dev.tilesmith.plan.Binding.Given;
import dev.tilesmith.plan.Launch;
import dev.tilesmith.plan.Plan;
import java.util.LinkedHashMap;
import java.util.Map;

/** A program as a case calls it. It can be compiled without any tensor or device. */
public record Pass(Program program, Binding binding) {
    public String name() {
        return program.signature().name();
    }

    /** The type and shape of each tensor that the call has, outputs included. */
    public Map<String, Given> tensors() {
        Map<String, Given> tensors = new LinkedHashMap<>();
        for (var tensor : binding.specialization().tensors().entrySet()) {
            long[] shape =
                    program.signature().tensor(tensor.getKey()).orElseThrow().shape(binding.dimensions());
            tensors.put(tensor.getKey(), Given.of(tensor.getValue(), shape));
        }
        return tensors;
    }

    /** How a launch may access its tensors if they are contiguous. */
    public Map<String, Addressing> addressing(Launch launch) {
        Map<String, Addressing> addressing = new LinkedHashMap<>();
        for (TensorRef tensor : launch.tensors()) {
            long[] shape = tensor.shape().stream()
                    .mapToLong(size -> size.evaluate(binding.dimensions()))
                    .toArray();
            addressing.put(tensor.name(), Addressing.dense(tensor.element(), shape));
        }
        return addressing;
    }

    /** Whether the target has the shared memory for a plan. */
    public boolean fits(Plan plan, Target target) {
        return plan.launches().stream().allMatch(launch -> lower(launch, target).sharedBytes() <= target.sharedBytes());
    }

    /** The first plan that agrees with {@code choices} and fits; if none fits, just the first. */
    public Plan firstThatFits(Map<String, Integer> choices, Target target) {
        Plan first = program.trace(binding.specialization(), choices);
        if (fits(first, target)) {
            return first;
        }
        return program.traceAll(binding.specialization(), choices).stream()
                .filter(plan -> fits(plan, target))
                .findFirst()
                .orElse(first);
    }

    /** The thread IR of a launch on contiguous tensors. */
    public ThreadKernel lower(Launch launch, Target target) {
        return Compiler.lower(launch, addressing(launch), target);
    }
}
