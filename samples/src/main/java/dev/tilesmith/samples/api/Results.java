package dev.tilesmith.samples.api;

import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Tensors;

/** The tensors that one pass produced, and how the caller wants them arranged. */
public record Results(Tensors tensors, Axes axes) {
    DeviceTensor get(String name) {
        return axes.toCallers(name, tensors.get(name));
    }
}
