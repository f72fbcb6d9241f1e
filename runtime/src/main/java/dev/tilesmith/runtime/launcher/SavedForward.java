package dev.tilesmith.runtime.launcher;

import dev.tilesmith.runtime.Call;
import dev.tilesmith.runtime.Tensors;
import java.util.function.Supplier;

/** A forward pass that a backward pass can follow, while its tensors are open and unchanged. */
public final class SavedForward {
    private final Tensors outputs;
    private final Supplier<Call> backward;

    SavedForward(Tensors outputs, Supplier<Call> backward) {
        this.outputs = outputs;
        this.backward = backward;
    }

    /** The outputs and what was saved, for the caller to close. */
    public Tensors outputs() {
        return outputs;
    }

    /** A new backward call, which lacks only the gradients of the outputs. */
    public Call backward() {
        return backward.get();
    }
}
