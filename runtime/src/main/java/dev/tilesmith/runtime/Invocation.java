package dev.tilesmith.runtime;

import dev.tilesmith.runtime.sim.Report;
import java.util.List;
import java.util.Map;

/**
 * What changes from one run of a {@link Frame} to the next.
 *
 * @param tensors one for each of the frame's slots
 * @param reports where the simulator adds what it saw
 */
record Invocation(List<DeviceTensor> tensors, Map<String, Float> scalars, Stream stream, List<Report> reports) {}
