package dev.tilesmith.runtime;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.TensorSpec.Role;
import dev.tilesmith.runtime.Frame.Slot;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for everything that a call writes, so that the tuner can run it freely, and tells a right result from a
 * wrong one.
 *
 * <p>The reference is the result of the first configuration that agrees with itself when it is run once on zeroed and
 * once on poisoned memory. One that leaves part of an output unwritten, or reads a workspace before writing it, does
 * not.
 */
final class Scratch implements AutoCloseable {
    private static final byte ZERO = 0;

    private final Call call;
    private final List<Slot> written;
    private final double tolerance;
    private final Tensors reference = new Tensors();
    private final Tensors trial = new Tensors();
    private @Nullable Map<String, Integer> referenceConfiguration;

    Scratch(Call call, Frame frame) {
        this.call = call;
        written = frame.slots().stream().filter(Slot::isWritten).toList();
        tolerance = frame.slots().stream()
                .mapToDouble(slot -> tolerance(slot.dtype()))
                .max()
                .orElse(0);
        try {
            for (Slot slot : written) {
                Layout layout = slot.spec().role() == Role.IN_OUT
                        ? slot.layout()
                        : Layout.dense(slot.layout().shape());
                for (Tensors set : List.of(reference, trial)) {
                    set.add(slot.name(), call.stream().device().allocate(slot.dtype(), layout, call.stream()));
                }
            }
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** How far two right results may differ. A call's coarsest type limits all of its outputs. */
    private static double tolerance(DType dtype) {
        return switch (dtype) {
            case BF16 -> 3e-2;
            case F16 -> 1.5e-2;
            case F32 -> 5e-4;
            case I32, I64, BOOL -> 0;
        };
    }

    /** Runs a plan for its time alone. */
    void run(BoundPlan plan) {
        run(plan, trial, null);
    }

    /** Runs a plan, and says what is wrong with its result, if anything. */
    Optional<String> fault(BoundPlan plan) {
        if (referenceConfiguration == null) {
            run(plan, reference, ZERO);
        }
        run(plan, trial, BoundPlan.POISON);
        for (Slot slot : written) {
            double difference =
                    Comparison.difference(reference.get(slot.name()), trial.get(slot.name()), call.stream());
            if (difference > tolerance) {
                return Optional.of("'" + slot.name() + "' " + describe(difference));
            }
        }
        if (referenceConfiguration == null) {
            referenceConfiguration = plan.plan().configuration();
        }
        return Optional.empty();
    }

    private String describe(double difference) {
        Object other = referenceConfiguration == null ? "its own first run" : referenceConfiguration;
        return Double.isInfinite(difference)
                ? "has unwritten or invalid elements, unlike " + other
                : String.format(
                        Locale.ROOT, "differs by %.2g from %s; the tolerance is %.2g", difference, other, tolerance);
    }

    private void run(BoundPlan plan, Tensors outputs, @Nullable Byte fill) {
        if (fill != null) {
            written.forEach(slot -> reset(slot, outputs.get(slot.name()), fill));
        }
        Map<String, DeviceTensor> tensors = new HashMap<>(call.tensors());
        tensors.putAll(outputs.asMap());
        plan.run(call, tensors, fill, BoundPlan.Launcher.ONCE).close();
    }

    private void reset(Slot slot, DeviceTensor tensor, byte fill) {
        switch (slot.spec().role()) {
            case IN_OUT -> tensor.copySpan(Objects.requireNonNull(call.tensors().get(slot.name())), call.stream());
            case SAVED -> tensor.fillSpan(BoundPlan.POISON, call.stream()); // Parts may stay unwritten.
            case IN, OUT, WORKSPACE -> tensor.fillSpan(fill, call.stream());
        }
    }

    @Override
    public void close() {
        reference.close();
        trial.close();
    }
}
