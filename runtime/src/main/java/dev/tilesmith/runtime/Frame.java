package dev.tilesmith.runtime;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Addressing;
import dev.tilesmith.plan.Binding;
import dev.tilesmith.plan.Expr;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Signature;
import dev.tilesmith.plan.TensorSpec;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The tensors and dimensions of a call: everything about it but addresses and values. */
record Frame(Binding binding, List<Slot> slots) {
    /** One tensor, which the caller has {@code given} or each run allocates. */
    record Slot(TensorSpec spec, DType dtype, Layout layout, Addressing addressing, boolean given) {
        String name() {
            return spec.name();
        }

        boolean isWritten() {
            return spec.role() != TensorSpec.Role.IN;
        }
    }

    /** Binds the caller's tensors, and adds the outputs that are still missing. */
    static Frame of(Signature signature, Call call) {
        Map<String, Binding.Given> shapes = new LinkedHashMap<>();
        call.tensors().forEach((name, t) -> shapes.put(name, Binding.Given.of(t.dtype(), t.shape())));
        for (String output : call.declined()) {
            if (shapes.containsKey(output)) {
                throw new InputException("%s: '%s' is passed, but is not to be produced; do one or the other"
                        .formatted(signature.name(), output));
            }
        }
        Binding binding = Binding.of(signature, shapes, call.options(), call.saves());
        return of(signature, binding.without(call.declined()), call.tensors());
    }

    /** A bound call, in which every tensor that is not among {@code tensors} is contiguous. */
    static Frame of(Signature signature, Binding binding, Map<String, DeviceTensor> tensors) {
        List<Slot> slots = new ArrayList<>();
        for (TensorSpec spec : signature.tensors()) {
            DType dtype = binding.specialization().tensors().get(spec.name());
            DeviceTensor given = tensors.get(spec.name());
            if (given != null) {
                Addressing addressing =
                        Addressing.of(given.dtype(), given.openAddress(), given.shape(), given.strides());
                slots.add(new Slot(spec, given.dtype(), given.layout(), addressing, true));
            } else if (dtype != null) {
                long[] shape = spec.shape(binding.dimensions());
                slots.add(new Slot(spec, dtype, Layout.dense(shape), Addressing.dense(dtype, shape), false));
            }
        }
        return new Frame(binding, List.copyOf(slots));
    }

    /** This frame with a plan's workspaces after its own tensors. */
    Frame with(List<TensorSpec> workspaces) {
        List<Slot> all = new ArrayList<>(slots);
        for (TensorSpec spec : workspaces) {
            DType dtype = spec.types().getFirst();
            // Only what holds for every length may shape a kernel, or a new length would compile.
            long row = spec.shape().isEmpty()
                    ? 1
                    : sureFactor(spec.shape()
                            .getLast()
                            .substitute(binding.specialization().dimensions()));
            Layout layout = Layout.dense(spec.shape(dimensions()));
            all.add(new Slot(spec, dtype, layout, Addressing.dense(dtype, new long[] {row}), false));
        }
        return new Frame(binding, List.copyOf(all));
    }

    /** A power of two that divides {@code size} whatever its dimensions are. */
    private static long sureFactor(Expr size) {
        return switch (size) {
            case Expr.Constant(long value) -> Long.lowestOneBit(value | Addressing.MAX_BYTES);
            case Expr.Dimension _ -> 1;
            case Expr.Binary(Expr.Operator operator, Expr left, Expr right) ->
                switch (operator) {
                    case MULTIPLY -> Math.min(Addressing.MAX_BYTES, sureFactor(left) * sureFactor(right));
                    case ADD, MIN, MAX -> Math.min(sureFactor(left), sureFactor(right));
                    case DIVIDE, CEIL_DIVIDE -> 1;
                };
        };
    }

    Map<String, Long> dimensions() {
        return binding.dimensions();
    }

    Map<String, Addressing> addressing() {
        Map<String, Addressing> addressing = new LinkedHashMap<>();
        slots.forEach(slot -> addressing.put(slot.name(), slot.addressing()));
        return addressing;
    }

    int indexOf(String name) {
        return slots.stream().map(Slot::name).toList().indexOf(name);
    }
}
