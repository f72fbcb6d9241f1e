package dev.tilesmith.runtime;

import dev.tilesmith.plan.InputException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** Tensors by name, in order, that are closed together. */
public final class Tensors implements AutoCloseable {
  private final Map<String, DeviceTensor> tensors = new LinkedHashMap<>();

  /** Takes charge of closing {@code tensor}, and returns it. */
  public DeviceTensor add(String name, DeviceTensor tensor) {
    if (tensors.putIfAbsent(name, tensor) != null) {
      throw new InputException("there is already a tensor named '" + name + "'");
    }
    return tensor;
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
    return tensor;
  }

  /** A read-only view. */
  public Map<String, DeviceTensor> asMap() {
    return Collections.unmodifiableMap(tensors);
  }

  @Override
  public void close() {
    tensors.values().forEach(DeviceTensor::close);
  }

  @Override
  public String toString() {
    return tensors.toString();
  }
}
