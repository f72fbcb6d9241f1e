package dev.tilesmith.codegen.thread;

/** A register or a constant. */
public sealed interface Operand {
    Immediate TRUE = new Immediate(1, Kind.PREDICATE);

    Kind kind();

    /** Written once by its instruction, unless {@link Instruction.Move} writes it. */
    record Register(int id, Kind kind) implements Operand {}

    /** The bits of a value; 32-bit ones are sign-extended. */
    record Immediate(long bits, Kind kind) implements Operand {}

    static Immediate of(int value) {
        return new Immediate(value, Kind.I32);
    }

    static Immediate of(float value) {
        return new Immediate(Float.floatToRawIntBits(value), Kind.F32);
    }
}
