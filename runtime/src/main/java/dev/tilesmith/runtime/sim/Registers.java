package dev.tilesmith.runtime.sim;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.codegen.thread.Operand.Register;
import dev.tilesmith.runtime.host.Slot;
import dev.tilesmith.runtime.host.SlotTable;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Finds the slot that holds an operand for every thread, while a kernel is turned into steps. */
final class Registers {
    private final SlotTable slots = new SlotTable();
    private final int threads;

    Registers(int threads) {
        this.threads = threads;
    }

    Runnable block(List<Instruction> instructions, Function<Instruction, Runnable> step) {
        return slots.block(
                instructions,
                instruction ->
                        Instruction.flatten(List.of(instruction)).stream().flatMap(Registers::ids),
                step);
    }

    Slot get(Operand operand) {
        return switch (operand) {
            case Register register -> slots.get(register.id());
            case Operand.Immediate(long bits, Kind kind) -> slots.constant(kind == Kind.F32, threads, bits);
        };
    }

    Slot define(Register register) {
        return slots.define(register.id(), register.kind() == Kind.F32, threads);
    }

    /** Each thread's value of an operand that must be of an integer kind. */
    long[] get(Operand operand, Kind kind) {
        return get(require(operand, kind)).integers();
    }

    long[][] words(List<Operand> operands) {
        return operands.stream().map(word -> get(word, Kind.I32)).toArray(long[][]::new);
    }

    long[][] defineWords(List<Register> words) {
        words.forEach(this::define);
        return words(List.copyOf(words));
    }

    /** CUDA would convert an operand of the wrong kind without a word. */
    static Operand require(Operand operand, Kind kind) {
        if (operand.kind() != kind) {
            throw new IllegalStateException(operand + " stands where " + kind + " is needed");
        }
        return operand;
    }

    static int bits(Kind kind) {
        return kind == Kind.I64 ? Long.SIZE : Integer.SIZE;
    }

    private static Stream<Integer> ids(Instruction instruction) {
        Stream<Operand> written = instruction instanceof Instruction.Loop loop
                ? Stream.of(loop.index())
                : instruction.results().stream().map(Operand.class::cast);
        return Stream.concat(written, instruction.operands().stream())
                .filter(Register.class::isInstance)
                .map(operand -> ((Register) operand).id());
    }
}
