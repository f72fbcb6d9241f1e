package dev.tilesmith.codegen.lower;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.Opcode;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.codegen.thread.Operand.Immediate;
import dev.tilesmith.codegen.thread.Operand.Register;
import dev.tilesmith.ir.Primitive;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Simplifies scalar operations. Each method gives null if the operation has to be emitted. */
final class Folding {
    private static final Set<Primitive> COMMUTATIVE = EnumSet.of(
            Primitive.ADD,
            Primitive.MUL,
            Primitive.MIN,
            Primitive.MAX,
            Primitive.EQ,
            Primitive.AND,
            Primitive.OR,
            Primitive.XOR);
    private static final Comparator<Operand> CONSTANTS_LAST = Comparator.comparingInt(
            operand -> operand instanceof Register register ? register.id() : Integer.MAX_VALUE);

    private Folding() {}

    /** One order for the operands of a commutative function, so that equal values look alike. */
    static List<Operand> ordered(Primitive function, List<Operand> arguments) {
        boolean swap = COMMUTATIVE.contains(function) && CONSTANTS_LAST.compare(arguments.get(0), arguments.get(1)) > 0;
        return swap ? List.of(arguments.get(1), arguments.get(0)) : arguments;
    }

    static @Nullable Operand fold(Primitive function, List<Operand> arguments) {
        Operand first = arguments.getFirst();
        Operand last = arguments.getLast();
        if (function == Primitive.SELECT) {
            boolean known = first instanceof Immediate || arguments.get(1).equals(last);
            return !known ? null : first.equals(Operand.TRUE) ? arguments.get(1) : last;
        }
        if (!(last instanceof Immediate(long b, Kind kind))) {
            return null;
        }
        if (kind == Kind.F32) {
            return function == Primitive.MUL && last.equals(Operand.of(1f)) ? first : null;
        }
        boolean dividesByZero = b == 0 && (function == Primitive.DIV || function == Primitive.REM);
        if (first instanceof Immediate(long a, Kind _) && !dividesByZero) {
            return integer(function.apply(a, b), function.isComparison() ? Kind.PREDICATE : kind);
        }
        return switch (function) {
            case ADD, SUB, OR, XOR -> b == 0 ? first : null;
            case MUL -> b == 0 ? last : b == 1 ? first : null;
            case AND -> b == 0 ? last : last.equals(Operand.TRUE) ? first : null;
            default -> null;
        };
    }

    static @Nullable Operand fold(
            Opcode opcode, Kind kind, List<Operand> arguments, Map<Operand, Instruction.Compute> definitions) {
        if (arguments.isEmpty() || opcode == Opcode.ADVANCE) {
            return null;
        }
        Operand first = arguments.getFirst();
        Operand last = arguments.getLast();
        if (first instanceof Immediate a && last instanceof Immediate b) {
            return constant(opcode, kind, a, b.bits());
        }
        Operand zero = Operand.of(0);
        Instruction.Compute origin = definitions.get(last);
        return switch (opcode) {
            case SHIFT_LEFT, SHIFT_RIGHT -> last.equals(zero) ? first : null;
            case BITCAST ->
                origin != null && origin.opcode() == Opcode.BITCAST
                        ? origin.arguments().getFirst()
                        : null;
            case PACK ->
                origin != null
                                && origin.opcode() == Opcode.SHIFT_RIGHT
                                && origin.arguments().equals(List.of(first, Operand.of(16)))
                        ? first
                        : null;
            default -> null;
        };
    }

    private static @Nullable Operand constant(Opcode opcode, Kind kind, Immediate first, long b) {
        long a = first.bits();
        return switch (opcode) {
            case SHIFT_LEFT -> integer(a << b, kind);
            case SHIFT_RIGHT -> integer(kind == Kind.I32 ? (int) a >>> b : a >>> b, kind);
            case CONVERT -> kind == Kind.F32 || first.kind() == Kind.F32 ? null : integer(a, kind);
            case BITCAST -> new Immediate(a, kind);
            case PACK -> integer((a & 0xffff) | (b << 16), kind);
            default -> null;
        };
    }

    private static Immediate integer(long value, Kind kind) {
        return new Immediate(kind == Kind.I64 ? value : (int) value, kind);
    }
}
