package dev.tilesmith.samples.api;

import dev.tilesmith.runtime.DeviceTensor;
import java.util.Map;
import java.util.function.Function;

/**
 * An output that a backward pass can follow, as long as it is open and unchanged.
 *
 * @param <G> the operator's gradients, which are closed separately
 */
public final class TrainingOutput<G extends Gradients> extends Output {
    private final Function<Map<String, DeviceTensor>, G> backward;

    TrainingOutput(Results results, Function<Map<String, DeviceTensor>, G> backward) {
        super(results);
        this.backward = backward;
    }

    /** The gradients of the inputs, given that of {@link #o}. */
    public G backward(DeviceTensor dOut) {
        return backward.apply(Map.of("do", dOut));
    }

    /** The gradients of the inputs, given those of {@link #o} and {@link #ht}. */
    public G backward(DeviceTensor dOut, DeviceTensor dht) {
        return backward.apply(Map.of("do", dOut, "dht", dht));
    }
}
