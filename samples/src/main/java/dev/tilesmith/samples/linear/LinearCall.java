package dev.tilesmith.samples.linear;

import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.samples.api.QkvGradients;
import dev.tilesmith.samples.api.Recurrent;
import dev.tilesmith.samples.api.Results;
import java.util.function.Function;

/**
 * What the calls of {@link Gla}, {@link Iplr} and {@link Dplr} share. {@code q} and {@code k} are [B, T, H, K],
 * {@code v} is [B, T, H, V], states are [N, H, K, V], and {@code o = scale q^T S}.
 */
public abstract class LinearCall<S extends LinearCall<S, G>, G extends QkvGradients> extends Recurrent<S, G> {
    LinearCall(Operator operator, DeviceTensor q, Function<Results, G> gradients) {
        super(operator, q, gradients);
    }

    /** Replaces the default scale, K^-0.5. */
    public final S scale(float scale) {
        return scalar("scale", scale);
    }

    /** Takes and gives tensors over time as [B, H, T, *]. Results are strided views. */
    public final S headFirst() {
        return swapTimeAndHeads();
    }

    final S qkv(DeviceTensor q, DeviceTensor k, DeviceTensor v) {
        tensor("q", q);
        tensor("k", k);
        return tensor("v", v);
    }

    static Operator operator(Variant variant) {
        return new Operator(variant.toString(), new LinearForward(variant), new LinearBackward(variant));
    }
}
