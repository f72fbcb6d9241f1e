package dev.tilesmith.codegen.thread;

import dev.tilesmith.codegen.thread.Operand.Register;
import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Location;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.TileType;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One step of a thread. Control flow is the same in all threads of a block.
 *
 * <p>Memory moves in I32 words, lowest address first: 16 bytes are four words, and 2 bytes are the low half of one. An
 * address is a multiple of the number of bytes moved.
 */
public sealed interface Instruction {
    /** {@code offset} bytes into a region of shared memory. */
    record SharedAddress(SharedAccess access, Operand offset) {}

    /** What follows comes from this line of the author's source. */
    record Source(Location at) implements Instruction {}

    record Apply(Register result, Primitive function, List<Operand> arguments) implements Instruction {}

    record Compute(Register result, Opcode opcode, List<Operand> arguments) implements Instruction {}

    /** Reads a slot of the kernel's parameter: all of it for I64, else its low half. */
    record Parameter(Register result, int slot) implements Instruction {}

    /** Assigns a variable. The first in program order declares it. */
    record Move(Register variable, Operand value) implements Instruction {}

    /** Where {@code enabled} is false, touches nothing and gives zeros. */
    record LoadGlobal(List<Register> words, Operand address, int bytes, Operand enabled) implements Instruction {}

    record StoreGlobal(Operand address, List<Operand> words, int bytes, Operand enabled) implements Instruction {}

    /** A hint to bring an address into the L2 cache. */
    record Prefetch(Operand address, Operand enabled) implements Instruction {}

    /** {@code red.global} by ADD, MIN or MAX, on one I32, I64 or F32 element. */
    record Atomic(Primitive function, Operand address, Operand value, Operand enabled) implements Instruction {}

    /**
     * Shows a tile in the simulator, and is nothing in CUDA.
     *
     * @param threadBits the layout in which threads hold the elements
     * @param real for each of those, whether it is not padding
     */
    record Print(String label, TileType type, List<Integer> threadBits, List<Operand> elements, List<Operand> real)
            implements Instruction {}

    record LoadShared(List<Register> words, SharedAddress address, int bytes) implements Instruction {}

    record StoreShared(SharedAddress address, List<Operand> words, int bytes, Operand enabled) implements Instruction {}

    /**
     * {@code cp.async} of 4, 8 or 16 bytes. Where {@code exists} is false it reads nothing and writes zeros; where
     * {@code enabled} is false it does nothing.
     */
    record CopyAsync(SharedAddress target, Operand source, int bytes, Operand exists, Operand enabled)
            implements Instruction {}

    /** {@code cp.async.commit_group}. */
    record CommitCopies() implements Instruction {}

    /** {@code cp.async.wait_group}: until at most {@code pending} of this thread's latest groups remain. */
    record WaitCopies(int pending) implements Instruction {}

    /** {@code ldmatrix.m8n8.b16} of one, two or four matrices. */
    record LoadMatrix(List<Register> words, SharedAddress row, boolean transposed) implements Instruction {}

    /** {@code stmatrix.m8n8.b16} of one, two or four matrices. */
    record StoreMatrix(SharedAddress row, List<Operand> words, boolean transposed) implements Instruction {}

    /** {@code movmatrix.m8n8.trans.b16}. */
    record TransposeMatrix(Register result, Operand word) implements Instruction {}

    /** {@code shfl.bfly}: the I32 or F32 value of the lane whose number differs by {@code laneMask}. */
    record Shuffle(Register result, Operand value, int laneMask) implements Instruction {}

    /** {@code mma.m16n8k16.row.col} with BF16 or F16 operands and an F32 accumulator. */
    record Mma(List<Register> d, List<Operand> a, List<Operand> b, List<Operand> c, DType type)
            implements Instruction {}

    /**
     * {@code wgmma.mma_async.m64nNk16}: each group of four warps starts a product, of which a thread holds N / 2 sums.
     * Until a wait covers it, only further such products may touch those, and nothing may change its operands.
     *
     * @param adds whether it adds to the sums in place, rather than defining them
     */
    record GroupMma(List<Register> sums, boolean adds, MatrixSource a, MatrixSource.Descriptor b, DType type)
            implements Instruction {}

    /** {@code wgmma.fence}: the registers of the products that follow are ready. */
    record FenceProducts(List<Register> sums, List<Operand> words) implements Instruction {}

    /** {@code wgmma.commit_group}. */
    record CommitProducts() implements Instruction {}

    /**
     * {@code wgmma.wait_group}: until at most {@code pending} of the latest groups remain.
     *
     * @param sums the results that may be used from here on
     * @param reads the accesses that have lasted until here, unless a pipeline orders them
     */
    record WaitProducts(int pending, List<Register> sums, List<SharedAccess> reads) implements Instruction {}

    /**
     * {@code fence.proxy.async}: after the next barrier, {@code wgmma} sees what this thread has written to shared
     * memory so far.
     */
    record FenceProxy() implements Instruction {}

    /** Orders the memory accesses of a whole block, or only those within each warp. */
    record Barrier(boolean wholeBlock) implements Instruction {}

    /** A barrier of the whole block that also tells whether the condition holds in any thread. */
    record Vote(Register result, Operand condition) implements Instruction {}

    /** Runs the body for {@code index} from 0 up to {@code count}. */
    record Loop(Register index, Operand count, List<Instruction> body) implements Instruction {}

    record Branch(Operand condition, List<Instruction> then, List<Instruction> otherwise) implements Instruction {}

    /**
     * A whole kernel whose block is cut into equal parts, one for each body. Within a body, its part counts as the
     * block, and thread indices count modulo its size.
     */
    record Roles(List<List<Instruction>> bodies) implements Instruction {
        public Roles map(UnaryOperator<List<Instruction>> change) {
            return new Roles(bodies.stream().map(change).toList());
        }
    }

    /** A barrier of all {@link Roles} together. */
    record Handover() implements Instruction {}

    /** Changes the registers that each thread of a role has. A role that grows waits for another to shrink. */
    record SetRegisters(int count, boolean grows) implements Instruction {}

    /** The registers that it writes, leaving aside those that are {@link #updated}. */
    default List<Register> results() {
        return switch (this) {
            case Apply i -> List.of(i.result());
            case Compute i -> List.of(i.result());
            case Parameter i -> List.of(i.result());
            case Move i -> List.of(i.variable());
            case TransposeMatrix i -> List.of(i.result());
            case Shuffle i -> List.of(i.result());
            case Vote i -> List.of(i.result());
            case LoadGlobal i -> i.words();
            case LoadShared i -> i.words();
            case LoadMatrix i -> i.words();
            case Mma i -> i.d();
            case GroupMma i -> i.adds() ? List.of() : i.sums();
            case Source _,
                    Prefetch _,
                    StoreGlobal _,
                    Atomic _,
                    Print _,
                    StoreShared _,
                    StoreMatrix _,
                    CopyAsync _,
                    CommitCopies _,
                    WaitCopies _,
                    FenceProducts _,
                    CommitProducts _,
                    WaitProducts _,
                    FenceProxy _,
                    Barrier _,
                    Loop _,
                    Branch _,
                    Roles _,
                    Handover _,
                    SetRegisters _ -> List.of();
        };
    }

    /** What it reads itself, leaving aside the instructions within it. */
    default List<Operand> operands() {
        return switch (this) {
            case Apply i -> i.arguments();
            case Compute i -> i.arguments();
            case Move i -> List.of(i.value());
            case LoadGlobal i -> List.of(i.address(), i.enabled());
            case StoreGlobal i -> join(i.words(), List.of(i.address(), i.enabled()));
            case Prefetch i -> List.of(i.address(), i.enabled());
            case Atomic i -> List.of(i.value(), i.address(), i.enabled());
            case Print i -> join(i.elements(), i.real());
            case LoadShared i -> List.of(i.address().offset());
            case StoreShared i -> join(i.words(), List.of(i.address().offset(), i.enabled()));
            case CopyAsync i -> List.of(i.target().offset(), i.source(), i.exists(), i.enabled());
            case LoadMatrix i -> List.of(i.row().offset());
            case StoreMatrix i -> join(i.words(), List.of(i.row().offset()));
            case TransposeMatrix i -> List.of(i.word());
            case Shuffle i -> List.of(i.value());
            case Vote i -> List.of(i.condition());
            case Mma i -> join(i.a(), join(i.b(), i.c()));
            case GroupMma i -> join(updated(), join(i.a().operands(), i.b().operands()));
            case FenceProducts i -> join(updated(), i.words());
            case WaitProducts _ -> List.copyOf(updated());
            case Loop i -> List.of(i.count());
            case Branch i -> List.of(i.condition());
            case Source _,
                    Parameter _,
                    CommitCopies _,
                    WaitCopies _,
                    CommitProducts _,
                    FenceProxy _,
                    Barrier _,
                    Roles _,
                    Handover _,
                    SetRegisters _ -> List.of();
        };
    }

    /** The first of its operands, which it also changes, or holds in place. */
    default List<Register> updated() {
        return switch (this) {
            case GroupMma i -> i.adds() ? i.sums() : List.of();
            case FenceProducts i -> i.sums();
            case WaitProducts i -> i.sums();
            default -> List.of();
        };
    }

    /** The addresses among its operands. */
    default List<SharedAddress> sharedAddresses() {
        return switch (this) {
            case LoadShared i -> List.of(i.address());
            case StoreShared i -> List.of(i.address());
            case CopyAsync i -> List.of(i.target());
            case LoadMatrix i -> List.of(i.row());
            case StoreMatrix i -> List.of(i.row());
            case GroupMma i ->
                i.a() instanceof MatrixSource.Descriptor a
                        ? List.of(a.origin(), i.b().origin())
                        : List.of(i.b().origin());
            default -> List.of();
        };
    }

    /** The shared memory that it touches itself. */
    default List<SharedAccess> sharedAccesses() {
        return this instanceof WaitProducts wait
                ? wait.reads()
                : sharedAddresses().stream().map(SharedAddress::access).toList();
    }

    /** The instructions and all those within their loops and branches, in program order. */
    static List<Instruction> flatten(List<Instruction> instructions) {
        List<Instruction> all = new ArrayList<>();
        for (Instruction instruction : instructions) {
            all.add(instruction);
            switch (instruction) {
                case Loop loop -> all.addAll(flatten(loop.body()));
                case Branch branch -> all.addAll(flatten(join(branch.then(), branch.otherwise())));
                case Roles roles -> roles.bodies().forEach(body -> all.addAll(flatten(body)));
                default -> {}
            }
        }
        return all;
    }

    /** The regions of shared memory that some instructions access. */
    static Set<Integer> regions(List<Instruction> instructions) {
        return flatten(instructions).stream()
                .flatMap(instruction -> instruction.sharedAccesses().stream())
                .map(SharedAccess::region)
                .collect(Collectors.toSet());
    }

    private static <T> List<T> join(List<? extends T> first, List<? extends T> second) {
        return Stream.<T>concat(first.stream(), second.stream()).toList();
    }
}
