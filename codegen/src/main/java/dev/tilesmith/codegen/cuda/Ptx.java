package dev.tilesmith.codegen.cuda;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.MatrixSource;
import dev.tilesmith.ir.Primitive;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The PTX of an instruction that CUDA C++ cannot express. Operands are numbered as {@link Instruction#results} and then
 * {@link Instruction#operands} list them.
 *
 * @param name what its wrapper is called; equal names have equal texts
 */
record Ptx(String name, String text) {
    /** The address, and the two halves of the descriptor that it is added to. */
    static final int DESCRIPTOR_OPERANDS = 3;

    static Ptx of(Instruction instruction) {
        int n = instruction.results().size();
        return switch (instruction) {
            case Instruction.LoadGlobal load -> {
                String zeros = IntStream.range(0, n)
                        .mapToObj(i -> "mov.b32 %" + i + ", 0; ")
                        .collect(Collectors.joining());
                // The address is copied first, as it may share a register with a result.
                yield new Ptx(
                        "load_global_" + load.bytes(),
                        "{ .reg .pred p; .reg .b64 a; setp.ne.b32 p, %s, 0; mov.b64 a, %s; %s@p ld.global%s %s, [a]; }"
                                .formatted(operand(n + 1), operand(n), zeros, width(load.bytes()), list(0, n)));
            }
            case Instruction.StoreGlobal store ->
                store("global", store.bytes(), store.words().size());
            case Instruction.StoreShared store ->
                store("shared", store.bytes(), store.words().size());
            case Instruction.Atomic atomic -> atomic(atomic);
            case Instruction.LoadShared load ->
                new Ptx(
                        "load_shared_" + load.bytes(),
                        "ld.shared" + width(load.bytes()) + " " + list(0, n) + ", [%" + n + "];");
            case Instruction.CopyAsync copy ->
                new Ptx(
                        "copy_async_" + copy.bytes(),
                        "{ .reg .pred p, blank; setp.eq.b32 blank, %2, 0; setp.ne.b32 p, %3, 0; @p cp.async."
                                + (copy.bytes() == 16 ? "cg" : "ca")
                                + ".shared.global.L2::128B [%0], [%1], "
                                + copy.bytes()
                                + ", blank; }");
            case Instruction.Prefetch _ ->
                new Ptx("prefetch", "{ .reg .pred p; setp.ne.b32 p, %1, 0; @p prefetch.global.L2 [%0]; }");
            case Instruction.CommitCopies _ -> new Ptx("commit_copies", "cp.async.commit_group;");
            case Instruction.WaitCopies(int pending) ->
                new Ptx("wait_copies_" + pending, "cp.async.wait_group " + pending + ";");
            case Instruction.LoadMatrix load ->
                matrix("ld", n, load.transposed(), "{" + registers(0, n) + "}, [%" + n + "]");
            case Instruction.StoreMatrix store -> {
                int words = store.words().size();
                yield matrix("st", words, store.transposed(), "[%" + words + "], {" + registers(0, words) + "}");
            }
            case Instruction.TransposeMatrix _ -> new Ptx("movmatrix", "movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;");
            case Instruction.Mma mma ->
                new Ptx(
                        "mma_" + mma.type(),
                        "mma.sync.aligned.m16n8k16.row.col.f32.%s.%s.f32 %s, %s, %s, %s;"
                                .formatted(mma.type(), mma.type(), list(0, 4), list(4, 4), list(8, 2), list(10, 4)));
            case Instruction.GroupMma mma -> groupMma(mma);
            // These two name their registers only so that the compiler moves no use of one across them.
            case Instruction.FenceProducts fence ->
                new Ptx(
                        "wgmma_fence_" + fence.sums().size() + "_"
                                + fence.words().size(),
                        "wgmma.fence.sync.aligned;");
            case Instruction.WaitProducts wait ->
                new Ptx(
                        "wgmma_wait_" + wait.pending() + "_" + wait.sums().size(),
                        "wgmma.wait_group.sync.aligned " + wait.pending() + ";");
            case Instruction.CommitProducts _ -> new Ptx("wgmma_commit", "wgmma.commit_group.sync.aligned;");
            case Instruction.FenceProxy _ -> new Ptx("fence_proxy", "fence.proxy.async.shared::cta;");
            case Instruction.SetRegisters(int count, boolean grows) ->
                new Ptx(
                        "registers_" + count,
                        "setmaxnreg." + (grows ? "inc" : "dec") + ".sync.aligned.u32 " + count + ";");
            default -> throw new IllegalArgumentException(instruction + " is plain CUDA");
        };
    }

    private static Ptx groupMma(Instruction.GroupMma mma) {
        int sums = mma.sums().size();
        int words = mma.a().operands().size();
        String shape = "m64n" + 2 * sums + "k16";
        boolean inShared = mma.a() instanceof MatrixSource.Descriptor;
        // Whether to add, the signs of A and B, and which of the shared operands are transposed.
        String flags = (mma.adds() ? "1" : "0")
                + ", 1, 1"
                + (mma.a() instanceof MatrixSource.Descriptor a ? transposition(a) : "")
                + transposition(mma.b());
        return new Ptx(
                String.join("_", "wgmma", shape, mma.type().toString(), flags.replace(", ", "")),
                "{ .reg .b32 low; .reg .b64 a, b; "
                        + (inShared ? descriptor("a", sums) : "")
                        + descriptor("b", sums + words)
                        + String.join(".", "wgmma.mma_async.sync.aligned", shape, "f32", mma.type() + "." + mma.type())
                        + " "
                        + String.join(", ", list(0, sums), inShared ? "a" : list(sums, words), "b", flags)
                        + "; }");
    }

    private static String transposition(MatrixSource.Descriptor matrix) {
        return matrix.transposed() ? ", 1" : ", 0";
    }

    /** Adds bits 4 to 17 of an address to a descriptor's lowest field. */
    private static String descriptor(String name, int first) {
        return "shr.u32 low, %%%s, 4; and.b32 low, low, 0x3fff; add.u32 low, low, %%%s; mov.b64 %s, {low, %%%s}; "
                .formatted(first, first + 1, name, first + 2);
    }

    private static Ptx store(String space, int bytes, int words) {
        return new Ptx(
                "store_" + space + "_" + bytes,
                "{ .reg .pred p; setp.ne.b32 p, %s, 0; @p st.%s%s [%s], %s; }"
                        .formatted(operand(words + 1), space, width(bytes), operand(words), list(0, words)));
    }

    private static Ptx atomic(Instruction.Atomic atomic) {
        String function = atomic.function().name().toLowerCase(Locale.ROOT);
        String type = switch (atomic.value().kind()) {
            case F32 -> "f32";
            case I64 -> atomic.function() == Primitive.ADD ? "u64" : "s64";
            case I32, PREDICATE -> "s32";
        };
        return new Ptx(
                "atomic_" + function + "_" + type,
                "{ .reg .pred p; setp.ne.b32 p, %2, 0; @p red.global." + function + "." + type + " [%1], %0; }");
    }

    private static Ptx matrix(String direction, int count, boolean transposed, String operands) {
        return new Ptx(
                direction + "matrix_x" + count + (transposed ? "_trans" : ""),
                "%smatrix.sync.aligned.m8n8.x%s%s.shared.b16 %s;"
                        .formatted(direction, count, transposed ? ".trans" : "", operands));
    }

    private static String width(int bytes) {
        return bytes == 2 ? ".u16" : bytes == 4 ? ".b32" : ".v" + bytes / 4 + ".b32";
    }

    private static String list(int first, int count) {
        return count == 1 ? operand(first) : "{" + registers(first, count) + "}";
    }

    private static String registers(int first, int count) {
        return IntStream.range(first, first + count).mapToObj(Ptx::operand).collect(Collectors.joining(", "));
    }

    private static String operand(int number) {
        return "%" + number;
    }
}
