package dev.tilesmith.runtime.host;

import java.util.Map;
import java.util.Objects;

/** What a launch runs on, by name. */
public record HostCall(Map<String, HostTensor> tensors, Map<String, Long> dimensions, Map<String, Float> scalars) {
    public HostTensor tensor(String name) {
        return Objects.requireNonNull(tensors.get(name), name);
    }

    public float scalar(String name) {
        return Objects.requireNonNull(scalars.get(name), name);
    }
}
