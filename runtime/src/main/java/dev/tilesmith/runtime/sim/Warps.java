package dev.tilesmith.runtime.sim;

import dev.tilesmith.codegen.layout.Bits;
import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.codegen.thread.Operand.Register;
import dev.tilesmith.codegen.thread.ThreadKernel;
import dev.tilesmith.ir.Location;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.plan.Argument;
import dev.tilesmith.plan.Expr;
import dev.tilesmith.runtime.host.HostCall;
import dev.tilesmith.runtime.host.Printout;
import dev.tilesmith.runtime.host.Slot;
import dev.tilesmith.runtime.host.Steps;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** The warps of one role, with their instructions as steps that are bound to one core's memory. */
final class Warps {
    /** An instruction, and how often the code around it has run. */
    private record Counted(Instruction instruction, Line line, AtomicLong runs) {}

    private final Surroundings around;
    private final Block block;
    private final Registers registers;
    private final Arithmetic arithmetic;
    private final WarpInstructions warps;
    private final SharedInstructions shared;
    private final GlobalInstructions global;
    private final AsyncProxy proxy;
    private final GroupInstructions groups;
    private final GroupRegisters groupRegisters;
    private final List<Counted> counted = new ArrayList<>();
    private final Runnable body;
    private Line line;

    /** What all roles of a block have in common. */
    record Surroundings(
            ThreadKernel kernel,
            HostCall call,
            Map<String, GlobalTensor> tensors,
            Block block,
            SharedMemory memory,
            Turns turns) {}

    Warps(Surroundings around, int role, List<Instruction> instructions) {
        this.around = around;
        block = around.block;
        line = block.line(new Location("unknown", 0));
        registers = new Registers(block.threads());
        arithmetic = new Arithmetic(registers, block);
        warps = new WarpInstructions(registers);
        global = new GlobalInstructions(around.kernel, around.tensors, registers, block);
        shared = new SharedInstructions(around.memory, registers, block);
        proxy = around.memory.proxy(role);
        groups = new GroupInstructions(around.memory, registers, block);
        groupRegisters = new GroupRegisters(around.kernel, proxy, block);
        body = steps(instructions);
    }

    void run() {
        body.run();
    }

    void endBlock() {
        shared.endBlock();
        proxy.endBlock();
        global.endBlock();
    }

    /** Adds the instructions that ran to their lines, and to {@code kinds}. */
    void count(Map<String, Long> kinds) {
        for (Counted each : counted) {
            long executions = each.runs.get() * (block.threads() / Block.WARP);
            if (executions > 0) {
                each.line.add(Counter.INSTRUCTIONS, executions);
                kinds.merge(kind(each.instruction), executions, Long::sum);
            }
        }
    }

    private Runnable steps(List<Instruction> instructions) {
        AtomicLong runs = new AtomicLong();
        Runnable steps = registers.block(instructions, instruction -> {
            if (!(instruction instanceof Instruction.Source)) {
                counted.add(new Counted(instruction, line, runs));
            }
            Line at = line;
            return groupRegisters.watch(instruction, step(instruction), at);
        });
        return () -> {
            runs.incrementAndGet();
            steps.run();
        };
    }

    private Runnable step(Instruction instruction) {
        return switch (instruction) {
            case Instruction.Source(Location at) -> {
                line = block.line(at);
                yield Steps.NOTHING;
            }
            case Instruction.Apply apply -> arithmetic.apply(apply);
            case Instruction.Compute compute -> arithmetic.compute(compute);
            case Instruction.Parameter(Register result, int slot) ->
                parameter(result, around.kernel.arguments().get(slot));
            case Instruction.Move move -> arithmetic.move(move);
            case Instruction.LoadGlobal load -> global.load(load, line);
            case Instruction.StoreGlobal store -> global.store(store, line);
            case Instruction.Atomic atomic -> global.atomic(atomic, line);
            case Instruction.Print print -> print(print, line);
            case Instruction.LoadShared load -> shared.load(load, line);
            case Instruction.StoreShared store -> shared.store(store, line);
            case Instruction.CopyAsync copy -> shared.copy(copy, global, line);
            case Instruction.Prefetch _ -> Steps.NOTHING;
            case Instruction.CommitCopies _ -> shared::commitCopies;
            case Instruction.WaitCopies(int pending) -> () -> shared.waitForCopies(pending);
            case Instruction.LoadMatrix load -> shared.loadMatrix(load, line);
            case Instruction.StoreMatrix store -> shared.storeMatrix(store, line);
            case Instruction.TransposeMatrix transpose -> warps.transpose(transpose);
            case Instruction.Shuffle shuffle -> warps.shuffle(shuffle);
            case Instruction.Mma mma -> warps.mma(mma);
            case Instruction.GroupMma mma -> groups.mma(mma, line);
            case Instruction.FenceProducts _ -> groupRegisters::fence;
            case Instruction.CommitProducts _ -> proxy::commit;
            case Instruction.WaitProducts wait -> () -> proxy.await(wait.pending());
            case Instruction.FenceProxy _ -> proxy::fence;
            case Instruction.Barrier(boolean wholeBlock) -> barrier(wholeBlock, line);
            case Instruction.SetRegisters _ -> () -> {};
            case Instruction.Handover _ -> handover(line);
            case Instruction.Roles _ -> throw new IllegalStateException("roles must make up a whole kernel");
            case Instruction.Vote vote -> vote(vote, line);
            case Instruction.Loop loop -> loop(loop, line);
            case Instruction.Branch branch -> branch(branch, line);
        };
    }

    private Runnable parameter(Register result, Argument argument) {
        HostCall call = around.call;
        long bits = switch (argument) {
            case Argument.Address(String tensor) -> call.tensor(tensor).memory().address();
            case Argument.Stride(String tensor, int axis) -> call.tensor(tensor).stride(axis);
            case Argument.Size(Expr size) -> size.evaluate(call.dimensions());
            case Argument.Scalar(String name) -> Float.floatToRawIntBits(call.scalar(name));
        };
        Slot slot = registers.define(result);
        return () -> slot.fill(result.kind() == Kind.I64 ? bits : (int) bits);
    }

    /** Collects the tile from the registers of all threads. */
    private Runnable print(Instruction.Print print, Line at) {
        TileType type = print.type();
        List<Slot> elements = print.elements().stream().map(registers::get).toList();
        List<Slot> flags = print.real().stream().map(registers::get).toList();
        Slot tile = new Slot(type.element().isFloat(), type.size()), real = new Slot(false, type.size());
        int registerBits = ~Bits.union(print.threadBits());
        return () -> {
            for (int thread = 0; thread < block.threads(); thread++) {
                for (int register = 0; register < elements.size(); register++) {
                    int index = Bits.apply(print.threadBits(), thread) | Integer.expand(register, registerBits);
                    long bits = elements.get(register).bits(thread);
                    tile.setBits(
                            index,
                            type.element().bytes() == 2
                                    ? Float.floatToRawIntBits(type.element().decode((int) bits))
                                    : bits);
                    real.setBits(index, flags.get(register).bits(thread));
                }
            }
            new Printout(at.at(), print.label(), type).print(block.index(), tile, real);
        };
    }

    private Runnable barrier(boolean wholeBlock, Line at) {
        return () -> {
            block.barrier(wholeBlock);
            if (wholeBlock) {
                proxy.blockBarrier();
            }
            at.add(wholeBlock ? Counter.BLOCK_BARRIERS : Counter.WARP_BARRIERS, 1);
        };
    }

    private Runnable handover(Line at) {
        return () -> around.turns.handOver(at, () -> {
            block.handOver();
            around.memory.handOver();
            at.add(Counter.BLOCK_BARRIERS, 1);
        });
    }

    private Runnable vote(Instruction.Vote vote, Line at) {
        long[] conditions = registers.get(vote.condition(), Kind.PREDICATE);
        Slot result = registers.define(vote.result());
        Runnable barrier = barrier(true, at);
        return () -> {
            barrier.run();
            result.fill(Arrays.stream(conditions).max().orElseThrow());
        };
    }

    private Runnable loop(Instruction.Loop loop, Line at) {
        long[] count = registers.get(loop.count(), Kind.I32);
        Slot index = registers.define(loop.index());
        Runnable iteration = steps(loop.body());
        return () -> {
            for (int i = 0; i < uniform(count, at); i++) {
                index.fill(i);
                iteration.run();
            }
        };
    }

    private Runnable branch(Instruction.Branch branch, Line at) {
        long[] condition = registers.get(branch.condition(), Kind.PREDICATE);
        Runnable then = steps(branch.then());
        Runnable otherwise = steps(branch.otherwise());
        return () -> (uniform(condition, at) != 0 ? then : otherwise).run();
    }

    private long uniform(long[] values, Line at) {
        int last = values.length - 1;
        int change = Arrays.mismatch(values, 0, last, values, 1, last + 1);
        if (change >= 0) {
            throw block.fault(at, change + 1, "takes another path than thread 0");
        }
        return values[0];
    }

    private static String kind(Instruction instruction) {
        return switch (instruction) {
            case Instruction.Apply apply -> {
                Operand operand = apply.arguments().getLast();
                yield (apply.function() + "." + operand.kind()).toLowerCase(Locale.ROOT);
            }
            case Instruction.Compute compute -> compute.opcode().name().toLowerCase(Locale.ROOT);
            default ->
                instruction
                        .getClass()
                        .getSimpleName()
                        .replaceAll("\\B(?=[A-Z])", "_")
                        .toLowerCase(Locale.ROOT);
        };
    }
}
