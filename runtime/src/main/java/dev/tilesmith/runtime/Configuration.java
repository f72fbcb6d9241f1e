package dev.tilesmith.runtime;

import java.util.Map;
import java.util.Optional;

/**
 * One point of a call's search space.
 *
 * @param misfit why the device cannot run it, if it cannot
 */
public record Configuration(Map<String, Integer> choices, Optional<String> misfit) {}
