package dev.tilesmith.samples.api;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.DeviceTensor;

/** The gradients of an operator's inputs, each in its input's shape and type. Closing frees them. */
public abstract class Gradients implements AutoCloseable {
    private final Results results;

    protected Gradients(Results results) {
        this.results = results;
    }

    /** The gradient of the initial state, if the call had one. */
    public final DeviceTensor dh0() {
        return of("h0");
    }

    @Override
    public final void close() {
        results.tensors().close();
    }

    protected final DeviceTensor of(String input) {
        if (!results.tensors().has("d" + input)) {
            throw new InputException("the call had no '" + input + "', so there is no gradient for it");
        }
        return results.get("d" + input);
    }
}
