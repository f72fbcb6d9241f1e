package dev.tilesmith.dsl;

/** A place on one axis of a tensor: a {@link Span}, or an integer {@link Tile}. */
public sealed interface Coordinate permits Span, Tile {}
