package dev.tilesmith.runtime.sim;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.MatrixSource;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.codegen.thread.ThreadKernel;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Watches the registers of {@code wgmma}, which are its own from the fence to the wait. */
final class GroupRegisters {
    private static final class State {
        /** The groups of the last products that had it as a sum, and that had it at all. */
        long summedBy, usedBy;

        /** Whether another instruction has written it, or read it as a sum, since the last fence. */
        boolean unfenced;
    }

    private final AsyncProxy proxy;
    private final Block block;
    private final Map<Operand, State> states = new HashMap<>();
    private long fencedBlock = -1;

    GroupRegisters(ThreadKernel kernel, AsyncProxy proxy, Block block) {
        this.proxy = proxy;
        this.block = block;
        for (Instruction instruction : Instruction.flatten(kernel.body())) {
            if (instruction instanceof Instruction.GroupMma mma) {
                mma.sums().forEach(sum -> states.put(sum, new State()));
                words(mma).forEach(word -> states.put(word, new State()));
            }
        }
    }

    void fence() {
        fencedBlock = block.index();
        states.values().forEach(state -> state.unfenced = false);
    }

    /** An instruction's step, with the checks that it needs. */
    Runnable watch(Instruction instruction, Runnable step, Line line) {
        if (states.isEmpty()
                || instruction instanceof Instruction.FenceProducts
                || instruction instanceof Instruction.WaitProducts) {
            return step;
        }
        if (instruction instanceof Instruction.GroupMma mma) {
            List<State> sums = watched(mma.sums()), words = watched(words(mma));
            return () -> {
                start(sums, line);
                start(words, line);
                sums.forEach(sum -> sum.summedBy = sum.usedBy);
                step.run();
            };
        }
        List<State> read = watched(instruction.operands()), written = watched(instruction.results());
        if (read.isEmpty() && written.isEmpty()) {
            return step;
        }
        return () -> {
            for (State state : read) {
                require(proxy.isFinished(state.summedBy), "reads a sum of wgmma before its wait", line);
                state.unfenced |= state.summedBy > 0;
            }
            for (State state : written) {
                require(proxy.isFinished(state.usedBy), "writes a register of wgmma before its wait", line);
                state.unfenced = true;
            }
            step.run();
        };
    }

    private void start(List<State> registers, Line line) {
        for (State state : registers) {
            require(
                    fencedBlock == block.index() && !state.unfenced,
                    "starts wgmma with no wgmma.fence since its registers were last used",
                    line);
            state.usedBy = proxy.openGroup();
        }
    }

    private void require(boolean condition, String problem, Line line) {
        if (!condition) {
            throw block.fault(line, 0, problem);
        }
    }

    private List<State> watched(List<? extends Operand> operands) {
        return operands.stream().map(states::get).filter(Objects::nonNull).toList();
    }

    private static List<Operand> words(Instruction.GroupMma mma) {
        return mma.a() instanceof MatrixSource.Words(List<Operand> words) ? words : List.of();
    }
}
