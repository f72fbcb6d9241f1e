package dev.tilesmith.plan;

/** One 8-byte slot of the struct that is a kernel's only parameter. */
public sealed interface Argument {
    /** The address of a tensor's first element. */
    record Address(String tensor) implements Argument {}

    /** The distance, in elements, between neighbours along an axis. */
    record Stride(String tensor, int axis) implements Argument {}

    /** A size, at most {@link Integer#MAX_VALUE}. */
    record Size(Expr value) implements Argument {}

    /** The bits of a {@code float}, in the low half of the slot. */
    record Scalar(String name) implements Argument {}
}
