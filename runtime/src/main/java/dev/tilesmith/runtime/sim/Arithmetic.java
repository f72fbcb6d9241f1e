package dev.tilesmith.runtime.sim;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.Opcode;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.runtime.host.Slot;
import dev.tilesmith.runtime.host.Steps;
import java.util.Arrays;
import java.util.List;

/** The steps of instructions that stay within a thread's registers. */
final class Arithmetic {
    private final Registers registers;
    private final Block block;

    Arithmetic(Registers registers, Block block) {
        this.registers = registers;
        this.block = block;
    }

    Runnable move(Instruction.Move move) {
        Slot value =
                registers.get(Registers.require(move.value(), move.variable().kind()));
        Slot variable = registers.define(move.variable());
        return () -> value.copyTo(variable);
    }

    Runnable apply(Instruction.Apply apply) {
        List<Operand> arguments = apply.arguments();
        Kind kind = arguments.getLast().kind();
        for (int i = 0; i < arguments.size(); i++) {
            boolean isCondition = i == 0 && apply.function() == Primitive.SELECT;
            Registers.require(arguments.get(i), isCondition ? Kind.PREDICATE : kind);
        }
        Registers.require(apply.result(), apply.function().isComparison() ? Kind.PREDICATE : kind);
        return Steps.apply(
                apply.function(),
                registers.define(apply.result()),
                arguments.stream().map(registers::get).toList(),
                Registers.bits(kind));
    }

    Runnable compute(Instruction.Compute compute) {
        List<Slot> in = compute.arguments().stream().map(registers::get).toList();
        Slot result = registers.define(compute.result());
        int bits = Registers.bits(compute.result().kind());
        return switch (compute.opcode()) {
            case THREAD_INDEX -> () -> Arrays.setAll(result.integers(), thread -> thread);
            case BLOCK_INDEX -> () -> result.fill(block.index());
            case SHIFT_LEFT, SHIFT_RIGHT, PACK -> {
                Registers.require(
                        compute.arguments().getFirst(), compute.result().kind());
                yield onBits(
                        compute.opcode(),
                        result.integers(),
                        in.get(0).integers(),
                        in.get(1).integers(),
                        bits);
            }
            case ADVANCE ->
                () -> Arrays.setAll(
                        result.integers(),
                        i -> in.get(0).integers()[i]
                                + in.get(1).integers()[i] * in.get(2).integers()[i]);
            case CONVERT -> Steps.convert(result, in.getFirst(), bits);
            case BITCAST -> bitcast(result, in.getFirst());
            case PACK_BF16 ->
                pack(
                        DType.BF16,
                        result.integers(),
                        in.get(0).floats(),
                        in.get(1).floats());
            case PACK_F16 ->
                pack(DType.F16, result.integers(), in.get(0).floats(), in.get(1).floats());
            case UNPACK_F16 -> unpack(result.floats(), in.getFirst().integers());
        };
    }

    private static Runnable onBits(Opcode opcode, long[] r, long[] a, long[] b, int bits) {
        int spare = Long.SIZE - bits;
        return switch (opcode) {
            case SHIFT_LEFT ->
                () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = a[i] << b[i] << spare >> spare;
                    }
                };
            case SHIFT_RIGHT ->
                () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = a[i] << spare >>> spare >>> b[i] << spare >> spare;
                    }
                };
            default ->
                () -> {
                    for (int i = 0; i < r.length; i++) {
                        r[i] = Fragments.word((int) a[i], (int) b[i]);
                    }
                };
        };
    }

    private static Runnable bitcast(Slot result, Slot source) {
        return () -> {
            for (int i = 0; i < result.size(); i++) {
                result.setBits(i, source.bits(i));
            }
        };
    }

    private static Runnable pack(DType type, long[] r, float[] low, float[] high) {
        return () -> {
            for (int i = 0; i < r.length; i++) {
                r[i] = Fragments.word(type.encode(low[i]), type.encode(high[i]));
            }
        };
    }

    private static Runnable unpack(float[] r, long[] words) {
        return () -> {
            for (int i = 0; i < r.length; i++) {
                r[i] = Float.float16ToFloat((short) words[i]);
            }
        };
    }
}
