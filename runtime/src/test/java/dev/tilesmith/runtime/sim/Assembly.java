package dev.tilesmith.runtime.sim;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Instruction.SharedAddress;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.Opcode;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.codegen.thread.Operand.Register;
import dev.tilesmith.codegen.thread.SharedAccess;
import dev.tilesmith.codegen.thread.ThreadKernel;
import dev.tilesmith.codegen.thread.ThreadKernel.Region;
import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Location;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.plan.Argument;
import dev.tilesmith.runtime.host.HostCall;
import dev.tilesmith.runtime.host.Matrix;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Thread IR written instruction by instruction, by default for two warps. It reads the I32 tensor {@code x}, whose
 * elements count up from zero, and writes {@code y}. Its shared regions overlap.
 */
final class Assembly {
    static final int THREADS = 64, X = 0, Y = 1, FIRST = 0, SECOND = 1, REGION_BYTES = 8192;

    private final List<Instruction> body = new ArrayList<>();
    private final int threads;
    private int registers;

    Operand thread = compute(Opcode.THREAD_INDEX, Kind.I32);
    final Operand block = compute(Opcode.BLOCK_INDEX, Kind.I32);
    Matrix x = Matrix.dense(DType.I32, 1, 1024).fill((_, column) -> column);
    Matrix y = Matrix.dense(DType.I32, 1, 1024);

    Assembly() {
        this(THREADS);
    }

    Assembly(int threads) {
        this.threads = threads;
    }

    Assembly add(Instruction instruction) {
        body.add(instruction);
        return this;
    }

    /** Replaces the kernel with two roles. Each has half of the threads. */
    Assembly roles(Runnable producer, Runnable consumer) {
        Instruction roles = new Instruction.Roles(List.of(role(producer), role(consumer)));
        body.clear();
        return add(roles);
    }

    private List<Instruction> role(Runnable steps) {
        body.clear();
        thread = compute(Opcode.THREAD_INDEX, Kind.I32);
        steps.run();
        return List.copyOf(body);
    }

    Assembly line(int number) {
        return add(new Instruction.Source(new Location("Author.java", number)));
    }

    Assembly barrier(boolean wholeBlock) {
        return add(new Instruction.Barrier(wholeBlock));
    }

    List<Register> fresh(Kind kind, int count) {
        return Stream.generate(() -> new Register(registers++, kind))
                .limit(count)
                .toList();
    }

    Operand compute(Opcode opcode, Kind kind, Operand... arguments) {
        Register result = fresh(kind, 1).getFirst();
        add(new Instruction.Compute(result, opcode, List.of(arguments)));
        return result;
    }

    Operand apply(Primitive function, Operand a, Operand b) {
        Register result =
                fresh(function.isComparison() ? Kind.PREDICATE : a.kind(), 1).getFirst();
        add(new Instruction.Apply(result, function, List.of(a, b)));
        return result;
    }

    /** {@code (thread ^ flip) * scale + offset}. */
    Operand each(int flip, int scale, int offset) {
        Operand flipped = apply(Primitive.XOR, thread, Operand.of(flip));
        return apply(Primitive.ADD, apply(Primitive.MUL, flipped, Operand.of(scale)), Operand.of(offset));
    }

    Operand only(int chosen) {
        return apply(Primitive.EQ, thread, Operand.of(chosen));
    }

    Operand address(int tensor, Operand offset) {
        Register base = fresh(Kind.I64, 1).getFirst();
        add(new Instruction.Parameter(base, tensor));
        return apply(Primitive.ADD, base, compute(Opcode.CONVERT, Kind.I64, offset));
    }

    List<Operand> loadGlobal(int tensor, Operand offset, int bytes) {
        List<Register> words = fresh(Kind.I32, Math.ceilDiv(bytes, 4));
        add(new Instruction.LoadGlobal(words, address(tensor, offset), bytes, Operand.TRUE));
        return List.copyOf(words);
    }

    Assembly storeGlobal(Operand offset, List<? extends Operand> words) {
        return add(new Instruction.StoreGlobal(address(Y, offset), List.copyOf(words), 4 * words.size(), Operand.TRUE));
    }

    /** Stores each thread's words to {@code y}, one thread after the other. */
    Assembly output(List<? extends Operand> words) {
        return storeGlobal(each(0, 4 * words.size(), 0), words);
    }

    /** The metadata is the same for every access, since the simulator must not rely on it. */
    static SharedAddress shared(int region, Operand offset) {
        return new SharedAddress(new SharedAccess(region, SharedAccess.Mode.READ, List.of()), offset);
    }

    List<Operand> loadShared(int region, Operand offset, int bytes) {
        List<Register> words = fresh(Kind.I32, Math.ceilDiv(bytes, 4));
        add(new Instruction.LoadShared(words, shared(region, offset), bytes));
        return List.copyOf(words);
    }

    Assembly storeShared(int region, Operand offset, List<Operand> words) {
        return add(new Instruction.StoreShared(shared(region, offset), words, 4 * words.size(), Operand.TRUE));
    }

    /** Starts to copy 16 bytes of {@code x} for each thread, as one group. */
    Assembly copy(int offset, Operand exists) {
        Operand at = each(0, 16, offset);
        return add(new Instruction.CopyAsync(shared(FIRST, at), address(X, at), 16, exists, Operand.TRUE))
                .add(new Instruction.CommitCopies());
    }

    Report run(int blocks) {
        ThreadKernel kernel = new ThreadKernel(
                "planted",
                threads,
                1,
                List.of(new Argument.Address("x"), new Argument.Address("y")),
                registers,
                List.of(new Region("first", 0, REGION_BYTES), new Region("second", 0, REGION_BYTES)),
                body);
        return Simulator.run(
                kernel, blocks, new HostCall(Map.of("x", x.tensor(), "y", y.tensor()), Map.of(), Map.of()));
    }

    /** Runs one block, and returns the first words of {@code y}. */
    int[] results(int count) {
        run(1);
        return IntStream.range(0, count).map(i -> (int) y.bits(i)).toArray();
    }
}
