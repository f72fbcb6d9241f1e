package dev.tilesmith.samples.api;

import dev.tilesmith.plan.Expr;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.TensorSpec;
import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Operator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * How a caller arranges the tensors that run over time, which programs take as [B, T, *]. Every change is a view:
 * nothing is copied.
 */
public final class Axes {
    private static final List<Expr> BATCH_AND_TIME = List.of(new Expr.Dimension("B"), new Expr.Dimension("T"));

    /** The usual rank of each tensor over time. */
    private final Map<String, Integer> ranks = new LinkedHashMap<>();

    private final boolean headFirst;
    private final boolean lacksBatch;

    private Axes(Operator operator, Map<String, DeviceTensor> inputs, boolean headFirst) {
        operator.programs().stream()
                .flatMap(program -> program.signature().tensors().stream())
                .filter(Axes::startsWithBatchAndTime)
                .forEach(spec -> ranks.put(spec.name(), spec.shape().size()));
        if (headFirst && !ranks.containsValue(4)) {
            throw new InputException(operator.name() + " has no heads; leave head-first out");
        }
        this.headFirst = headFirst;
        lacksBatch = inputs.containsKey("cu_seqlens")
                && inputs.entrySet().stream()
                        .filter(input -> ranks.containsKey(input.getKey()))
                        .allMatch(input -> Objects.equals(
                                ranks.get(input.getKey()), input.getValue().rank() + 1));
    }

    /**
     * The arrangement of a call's inputs. Packed ones may all come without the batch axis.
     *
     * @param headFirst whether they are [B, H, T, *]
     */
    public static Axes of(Operator operator, Map<String, DeviceTensor> inputs, boolean headFirst) {
        return new Axes(operator, inputs, headFirst);
    }

    /** Whether programs take a tensor as [B, T, *]. */
    public boolean runsOverTime(String name) {
        return ranks.containsKey(name);
    }

    /** Whether the caller has a tensor's axes 1 and 2 the other way round. */
    public boolean swaps(String name) {
        return headFirst && runsOverTime(name);
    }

    /** The caller's tensors as programs take them. A wrong rank is left for the call to refuse. */
    public Map<String, DeviceTensor> toUsual(Map<String, DeviceTensor> tensors) {
        Map<String, DeviceTensor> usual = new LinkedHashMap<>();
        tensors.forEach((name, tensor) -> usual.put(name, toUsual(name, tensor)));
        return usual;
    }

    public DeviceTensor toUsual(String name, DeviceTensor tensor) {
        DeviceTensor batched = lacksBatch && runsOverTime(name) ? tensor.unsqueeze(0) : tensor;
        return swaps(name) && batched.rank() > 2 ? batched.transpose(1, 2) : batched;
    }

    /** A program's result as the caller expects it. */
    public DeviceTensor toCallers(String name, DeviceTensor result) {
        DeviceTensor ordered = swaps(name) ? result.transpose(1, 2) : result;
        return lacksBatch && runsOverTime(name) ? ordered.squeeze(0) : ordered;
    }

    private static boolean startsWithBatchAndTime(TensorSpec spec) {
        return spec.shape().size() > 2 && spec.shape().subList(0, 2).equals(BATCH_AND_TIME);
    }
}
