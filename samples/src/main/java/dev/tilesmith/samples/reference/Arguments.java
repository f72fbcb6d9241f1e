package dev.tilesmith.samples.reference;

import dev.tilesmith.runtime.DeviceTensor;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** What a reference is called with. Tensors over time are [B, T, *], never head-first. */
public record Arguments(Map<String, Array> tensors, Map<String, Float> scalars, Set<String> flags) {
    /** Copies a call's tensors to the host. */
    public static Arguments of(Map<String, DeviceTensor> tensors, Map<String, Float> scalars, Set<String> flags) {
        Map<String, Array> arrays = new LinkedHashMap<>();
        tensors.forEach((name, tensor) -> arrays.put(name, Array.of(tensor)));
        return new Arguments(arrays, scalars, flags);
    }

    public double scalar(String name, double absent) {
        Float value = scalars.get(name);
        return value == null ? absent : value;
    }

    public boolean has(String name) {
        return tensors.containsKey(name);
    }

    public Array get(String name) {
        return Objects.requireNonNull(tensors.get(name), name);
    }
}
