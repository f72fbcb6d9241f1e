package dev.tilesmith.runtime;

import dev.tilesmith.plan.InputException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Tensors by name, in order, that are closed together. */
public final class Tensors implements AutoCloseable {
    private final Map<String, DeviceTensor> tensors = new LinkedHashMap<>();
    private final List<DeviceTensor> owned = new ArrayList<>();

    /** Takes charge of closing {@code tensor}, and returns it. */
    public DeviceTensor add(String name, DeviceTensor tensor) {
        lend(name, tensor);
        owned.add(tensor);
        return tensor;
    }

    /** Lists a tensor that someone else closes. */
    void lend(String name, DeviceTensor tensor) {
        if (tensors.putIfAbsent(name, tensor) != null) {
            throw new InputException("there is already a tensor named '" + name + "'");
        }
    }

    /** Moves all of {@code other}'s tensors here. */
    Tensors absorb(Tensors other) {
        tensors.putAll(other.tensors);
        owned.addAll(other.owned);
        other.tensors.clear();
        other.owned.clear();
        return this;
    }

    public boolean has(String name) {
        return tensors.containsKey(name);
    }

    public DeviceTensor get(String name) {
        DeviceTensor tensor = tensors.get(name);
        if (tensor == null) {
            throw new InputException("there is no tensor '" + name + "', only " + tensors.keySet());
        }
        return tensor;
    }

    /** Removes a tensor, which the caller must then close. */
    public DeviceTensor take(String name) {
        DeviceTensor tensor = get(name);
        tensors.remove(name);
        owned.remove(tensor);
        return tensor;
    }

    /** A read-only view. */
    public Map<String, DeviceTensor> asMap() {
        return Collections.unmodifiableMap(tensors);
    }

    @Override
    public void close() {
        owned.forEach(DeviceTensor::close);
    }

    @Override
    public String toString() {
        return tensors.toString();
    }
}
