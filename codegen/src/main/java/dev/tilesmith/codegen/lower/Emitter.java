package dev.tilesmith.codegen.lower;

import dev.tilesmith.codegen.layout.Bits;
import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.Opcode;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.codegen.thread.Operand.Immediate;
import dev.tilesmith.codegen.thread.Operand.Register;
import dev.tilesmith.ir.Primitive;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** Appends thread IR. It folds constants, computes each pure value once, and tracks alignment. */
final class Emitter {
    private record Scope(List<Instruction> instructions, Map<List<Object>, Register> known) {}

    /** A 32-bit value as two parts that have no bit in common. */
    record Sum(Operand variable, int constant) {}

    private final Deque<Scope> scopes = new ArrayDeque<>();
    private final Map<Operand, Instruction.Compute> definitions = new HashMap<>();
    private final Map<Operand, Integer> lowZeros = new HashMap<>();
    private final Map<Operand, List<Operand>> selections = new HashMap<>();
    private final Map<Operand, Sum> sums = new HashMap<>();
    private final Map<Operand, Integer> depths = new HashMap<>();
    private int registers;
    private int loopDepth;

    int registerCount() {
        return registers;
    }

    int loopDepth() {
        return loopDepth;
    }

    Register register(Kind kind) {
        Register register = new Register(registers++, kind);
        depths.put(register, loopDepth);
        return register;
    }

    List<Register> registers(Kind kind, int count) {
        return Stream.generate(() -> register(kind)).limit(count).toList();
    }

    void add(Instruction instruction) {
        scopes.getLast().instructions.add(instruction);
    }

    /** A variable's present value, which outlasts its next assignment. */
    Register snapshot(Operand variable) {
        Register copy = register(variable.kind());
        add(new Instruction.Move(copy, variable));
        return copy;
    }

    /** Collects what {@code body} emits. */
    List<Instruction> block(Runnable body) {
        scopes.addLast(new Scope(new ArrayList<>(), new HashMap<>()));
        body.run();
        return scopes.removeLast().instructions;
    }

    void loop(Operand count, Consumer<Operand> body) {
        loopDepth++;
        Register index = register(Kind.I32);
        List<Instruction> instructions = block(() -> body.accept(index));
        loopDepth--;
        add(new Instruction.Loop(index, count, instructions));
    }

    /** Emits an instruction without side effects, unless its result is at hand under the same key. */
    Register once(List<Object> key, Kind kind, Function<Register, Instruction> instruction) {
        for (Scope scope : scopes) {
            Register known = scope.known.get(key);
            if (known != null) {
                return known;
            }
        }
        Register result = register(kind);
        Instruction definition = instruction.apply(result);
        add(definition);
        depths.put(
                result,
                definition.operands().stream().mapToInt(this::depth).max().orElse(0));
        scopes.getLast().known.put(key, result);
        return result;
    }

    /** A slot of the kernel's parameter, known to be a multiple of a power of two. */
    Operand parameter(int slot, Kind kind, int multiple) {
        Register result = once(List.of("parameter", slot), kind, register -> new Instruction.Parameter(register, slot));
        lowZeros.put(result, Bits.log2(multiple));
        return result;
    }

    Operand apply(Primitive function, Operand... operands) {
        List<Operand> arguments = Folding.ordered(function, List.of(operands));
        Operand folded = Folding.fold(function, arguments);
        if (folded != null) {
            return folded;
        }
        Kind kind =
                function.isComparison() ? Kind.PREDICATE : arguments.getLast().kind();
        Register result = once(
                List.of(function, arguments), kind, register -> new Instruction.Apply(register, function, arguments));
        if (function == Primitive.SELECT) {
            selections.put(result, arguments);
        }
        int first = lowZeros(arguments.getFirst());
        int last = lowZeros(arguments.getLast());
        if (function == Primitive.ADD
                && arguments.getLast() instanceof Immediate(long small, Kind _)
                && kind == Kind.I32
                && Long.SIZE - Long.numberOfLeadingZeros(small) <= first) {
            sums.put(result, new Sum(arguments.getFirst(), (int) small));
        }
        lowZeros.put(
                result,
                switch (function) {
                    case ADD, SUB, MIN, MAX, NEG -> Math.min(first, last);
                    case MUL -> first + last;
                    default -> 0;
                });
        return result;
    }

    Operand compute(Opcode opcode, Kind kind, Operand... operands) {
        List<Operand> arguments = List.of(operands);
        Operand folded = Folding.fold(opcode, kind, arguments, definitions);
        if (folded != null) {
            return folded;
        }
        return once(List.of(opcode, kind, arguments), kind, register -> {
            Instruction.Compute definition = new Instruction.Compute(register, opcode, arguments);
            definitions.put(register, definition);
            return definition;
        });
    }

    /** How many of the enclosing loops a value may change with. */
    int depth(Operand value) {
        return depths.getOrDefault(value, 0);
    }

    /** Takes off what is known of a 32-bit value's low bits, as in the index of an unrolled loop. */
    Sum split(Operand value) {
        return value instanceof Immediate constant
                ? new Sum(Operand.of(0), (int) constant.bits())
                : sums.getOrDefault(value, new Sum(value, 0));
    }

    /** The condition and the two choices, if a register was selected. */
    Optional<List<Operand>> selection(Operand operand) {
        return Optional.ofNullable(selections.get(operand));
    }

    /** How a register was computed, if by an {@link Opcode}. */
    Optional<Instruction.Compute> definition(Operand operand) {
        return Optional.ofNullable(definitions.get(operand));
    }

    Operand plus(Operand a, Operand b) {
        return apply(Primitive.ADD, a, b);
    }

    Operand plus(Operand a, long b) {
        return plus(a, new Immediate(b, a.kind()));
    }

    Operand times(Operand a, long b) {
        return apply(Primitive.MUL, a, new Immediate(b, a.kind()));
    }

    Operand and(Operand a, Operand b) {
        return apply(Primitive.AND, a, b);
    }

    Operand xor(Operand a, Operand b) {
        return apply(Primitive.XOR, a, b);
    }

    /** Shifts left, or right by a negative distance. */
    Operand shift(Operand value, int distance) {
        return compute(
                distance < 0 ? Opcode.SHIFT_RIGHT : Opcode.SHIFT_LEFT,
                value.kind(),
                value,
                Operand.of(Math.abs(distance)));
    }

    Operand convert(Operand value, Kind kind) {
        return compute(Opcode.CONVERT, kind, value);
    }

    Operand select(Operand condition, Operand then, Operand otherwise) {
        return apply(Primitive.SELECT, condition, then, otherwise);
    }

    /** {@link Bits#apply} at run time. Bits that move equally far move together. */
    Operand linear(List<Integer> images, Operand value) {
        Map<Integer, Integer> masksByDistance = new TreeMap<>();
        for (int i = 0; i < images.size(); i++) {
            for (int bit : Bits.of(images.get(i))) {
                masksByDistance.merge(Bits.log2(bit) - i, bit, Integer::sum);
            }
        }
        Operand result = Operand.of(0);
        for (Map.Entry<Integer, Integer> group : masksByDistance.entrySet()) {
            result = xor(result, and(shift(value, group.getKey()), Operand.of(group.getValue())));
        }
        return result;
    }

    /** A linear function of the thread's index. */
    Operand ofThread(List<Integer> images) {
        return linear(images, thread());
    }

    /** Whether all these bits of the thread's index are zero. */
    Operand threadLacks(int bits) {
        return apply(Primitive.EQ, and(thread(), Operand.of(bits)), Operand.of(0));
    }

    /** The largest power of two, up to {@code most}, that is known to divide an integer. */
    int alignment(Operand value, int most) {
        return 1 << Math.min(lowZeros(value), Bits.log2(most));
    }

    private Operand thread() {
        return compute(Opcode.THREAD_INDEX, Kind.I32);
    }

    private int lowZeros(Operand value) {
        return value instanceof Immediate constant
                ? Long.numberOfTrailingZeros(constant.bits())
                : lowZeros.getOrDefault(value, 0);
    }
}
