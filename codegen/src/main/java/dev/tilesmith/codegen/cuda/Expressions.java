package dev.tilesmith.codegen.cuda;

import static dev.tilesmith.codegen.thread.Kind.F32;
import static dev.tilesmith.codegen.thread.Kind.I32;
import static dev.tilesmith.codegen.thread.Kind.I64;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.ir.Primitive;
import java.util.List;

/** The CUDA text of scalar operations. Every text is safe to nest in another. */
final class Expressions {
    /** Two instructions, on the stride's halves. Left to itself, NVRTC spends about ten. */
    private static final String ADVANCE = "{ .reg .b32 low, high; .reg .b64 sum; mad.wide.s32 sum, %2, %3, %1;"
            + " mov.b64 {low, high}, sum; mad.lo.s32 high, %2, %4, high; mov.b64 %0, {low, high}; }";

    private final Prelude prelude;

    Expressions(Prelude prelude) {
        this.prelude = prelude;
    }

    static String constant(Operand.Immediate constant) {
        long bits = constant.bits();
        return switch (constant.kind()) {
            case PREDICATE -> Boolean.toString(bits != 0);
            case I32 -> bits >= 0 && bits < 65536 ? bits + "u" : "0x" + Integer.toHexString((int) bits) + "u";
            case I64 -> bits >= 0 ? bits + "ull" : "0x" + Long.toHexString(bits) + "ull";
            case F32 -> {
                float value = Float.intBitsToFloat((int) bits);
                boolean plain = value == 0 || (Float.isFinite(value) && Math.abs(value) >= Float.MIN_NORMAL);
                yield !plain
                        ? "__uint_as_float(0x" + Integer.toHexString((int) bits) + "u)"
                        : bits < 0 ? "(" + value + "f)" : value + "f";
            }
        };
    }

    /** A primitive on operands of some kind. */
    String apply(Primitive function, Kind kind, List<String> x) {
        List<String> signed = x.stream().map(text -> signed(kind, text)).toList();
        boolean real = kind == F32;
        return switch (function) {
            case ADD -> infix("+", x);
            case SUB -> infix("-", x);
            case MUL -> infix("*", x);
            case DIV -> unsigned(kind, infix("/", signed));
            case REM -> unsigned(kind, infix("%", signed));
            case MIN ->
                real
                        ? call(prelude.function("min_nan", "min.NaN.f32 %0, %1, %2;", F32, F32, F32), x)
                        : unsigned(kind, call("min", signed));
            case MAX ->
                real
                        ? call(prelude.function("max_nan", "max.NaN.f32 %0, %1, %2;", F32, F32, F32), x)
                        : unsigned(kind, call("max", signed));
            case NEG -> "(-" + x.getFirst() + ")";
            case ABS -> real ? call("fabsf", x) : unsigned(kind, call(kind == I32 ? "abs" : "llabs", signed));
            case EXP ->
                prelude.function("exp2_approx", "ex2.approx.ftz.f32 %0, %1;", F32, F32)
                        + "("
                        + x.getFirst()
                        + " * 1.44269504f)";
            case LOG -> call("logf", x);
            case SQRT -> call("sqrtf", x);
            case TANH -> call("tanhf", x);
            case FAST_TANH -> call(prelude.function("tanh_approx", "tanh.approx.f32 %0, %1;", F32, F32), x);
            case LT -> infix("<", signed);
            case LE -> infix("<=", signed);
            case EQ -> infix("==", x);
            case AND -> infix("&", x);
            case OR -> infix("|", x);
            case XOR -> infix("^", x);
            case SHL -> infix("<<", x);
            case SHR -> unsigned(kind, infix(">>", signed));
            case NOT -> "(!" + x.getFirst() + ")";
            case SELECT -> "(" + x.get(0) + " ? " + x.get(1) + " : " + x.get(2) + ")";
        };
    }

    String compute(Instruction.Compute instruction, List<String> x) {
        Kind result = instruction.result().kind();
        return switch (instruction.opcode()) {
            case THREAD_INDEX -> "threadIdx.x";
            case BLOCK_INDEX -> "blockIdx.x";

            case SHIFT_LEFT -> infix("<<", x);
            case SHIFT_RIGHT -> infix(">>", x);
            case CONVERT -> convert(instruction.arguments().getFirst().kind(), result, x.getFirst());
            case BITCAST -> call(result == F32 ? "__uint_as_float" : "__float_as_uint", x);
            case ADVANCE ->
                call(
                        prelude.function("advance", ADVANCE, I64, I64, I32, I32, I32),
                        List.of(
                                x.get(0),
                                x.get(1),
                                "(u32)" + x.get(2),
                                "(u32)((" + x.get(2) + " + 0x80000000ull) >> 32)"));
            case PACK -> "__byte_perm(" + String.join(", ", x) + ", 0x5410)";
            case PACK_BF16 -> call(prelude.function("pack_bf16", "cvt.rn.bf16x2.f32 %0, %2, %1;", I32, F32, F32), x);
            case PACK_F16 -> call(prelude.function("pack_f16", "cvt.rn.f16x2.f32 %0, %2, %1;", I32, F32, F32), x);
            case UNPACK_F16 ->
                call(
                        prelude.function(
                                "unpack_f16",
                                "{ .reg .b16 low, high; mov.b32 {low, high}, %1; cvt.f32.f16 %0, low; }",
                                F32,
                                I32),
                        x);
        };
    }

    static String call(String function, List<String> arguments) {
        return function + "(" + String.join(", ", arguments) + ")";
    }

    private static String convert(Kind from, Kind to, String text) {
        if (from != F32) {
            return "(" + Prelude.type(to) + ")" + signed(from, text);
        }
        return to == I32
                ? "(u32)__float2int_rz(" + text + ")"
                : "(u64)(isnan(" + text + ") ? 0 : __float2ll_rz(" + text + "))";
    }

    private static String infix(String operator, List<String> operands) {
        return "(" + operands.get(0) + " " + operator + " " + operands.get(1) + ")";
    }

    private static String signed(Kind kind, String text) {
        return switch (kind) {
            case I32 -> "(int)" + text;
            case I64 -> "(i64)" + text;
            case PREDICATE, F32 -> text;
        };
    }

    private static String unsigned(Kind kind, String text) {
        return kind == F32 ? text : "(" + Prelude.type(kind) + ")" + text;
    }
}
