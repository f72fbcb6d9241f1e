package dev.tilesmith.plan;

import java.util.List;

/** A choice left to the tuner. The first of {@code choices} is the default. */
public record Tunable(String name, List<Integer> choices) {}
