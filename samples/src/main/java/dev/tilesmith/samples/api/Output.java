package dev.tilesmith.samples.api;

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

    /** Each sequence's final state, in fp32. */
    public final DeviceTensor ht() {
        return results.get("ht");
    }

    @Override
    public final void close() {
        results.tensors().close();
    }
}
