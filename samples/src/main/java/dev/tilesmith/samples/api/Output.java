package dev.tilesmith.samples.api;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.DeviceTensor;

/** What a forward pass gives. Closing it frees the tensors. */
public sealed class Output implements AutoCloseable permits TrainingOutput {
    private final Results results;

    Output(Results results) {
        this.results = results;
    }

    /** The output of every step, in the inputs' type. */
    public final DeviceTensor o() {
        return results.get("o");
    }

    /** Each sequence's final state, in fp32, unless the call declined it. */
    public final DeviceTensor ht() {
        if (!results.tensors().has("ht")) {
            throw new InputException("the call gave no final state; leave out finalState(false)");
        }
        return results.get("ht");
    }

    @Override
    public final void close() {
        results.tensors().close();
    }
}
