package dev.tilesmith.ir;

import dev.tilesmith.plan.Expr;
import java.util.List;

/** Computes one tile. The {@link Value} that it defines holds the result's type. */
public sealed interface Operation {
    /** The same value everywhere: an integer, 0 or 1, or the bits of a float that fits the type. */
    record Constant(long bits) implements Operation {}

    /** This block's number in the grid. */
    record BlockIndex() implements Operation {}

    record Size(Expr value) implements Operation {}

    record Scalar(String name) implements Operation {}

    /** 0, 1, 2, ... in row-major order. */
    record Iota() implements Operation {}

    /** All operands have the result's shape. */
    record Apply(Primitive function, List<Value> arguments) implements Operation {}

    /**
     * Between any two types but from or to BOOL. Floats round to nearest; a float becomes an integer as in Java. A
     * 16-bit float is cast only from and to F32.
     */
    record Cast(Value source) implements Operation {}

    /** Repeats axes of size one. The rank stays. */
    record Broadcast(Value source) implements Operation {}

    /** The same elements in the same row-major order. */
    record Reshape(Value source) implements Operation {}

    /** Axis {@code i} of the result is axis {@code order[i]} of the source. */
    record Transpose(Value source, List<Integer> order) implements Operation {}

    /**
     * The same tile, held so that each thread has {@code vector} neighbours of the last axis.
     *
     * @param warps how many warps share each axis; empty to let the compiler choose
     */
    record Arrange(Value source, int vector, List<Integer> warps) implements Operation {}

    /** ADD, MIN or MAX along an axis, which stays with size one; or OR over all of a boolean vector. */
    record Reduce(Value source, int axis, Primitive function) implements Operation {}

    /**
     * {@code accumulator + a b} in F32, over the last two axes. The leading axes of all three agree.
     *
     * @param warps how many warps share each axis of the result; empty to let the compiler choose
     */
    record Mma(Value a, Value b, Value accumulator, List<Integer> warps) implements Operation {}

    /** Elements that do not exist read as zero. */
    record Load(Window window) implements Operation {}

    record Read(Buffer.Part part) implements Operation {}

    record Get(Variable variable) implements Operation {}

    default List<Value> operands() {
        return switch (this) {
            case Constant _, BlockIndex _, Size _, Scalar _, Iota _, Get _ -> List.of();
            case Apply apply -> apply.arguments();
            case Cast(Value source) -> List.of(source);
            case Broadcast(Value source) -> List.of(source);
            case Reshape(Value source) -> List.of(source);
            case Transpose transpose -> List.of(transpose.source());
            case Arrange arrange -> List.of(arrange.source());
            case Reduce reduce -> List.of(reduce.source());
            case Mma mma -> List.of(mma.a(), mma.b(), mma.accumulator());
            case Load(Window window) -> window.operands();
            case Read(Buffer.Part part) -> part.blocks();
        };
    }

    /** Whether the result follows from the operands alone. */
    default boolean isPure() {
        return !(this instanceof Load || this instanceof Read || this instanceof Get);
    }
}
