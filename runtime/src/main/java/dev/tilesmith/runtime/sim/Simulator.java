package dev.tilesmith.runtime.sim;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.ThreadKernel;
import dev.tilesmith.ir.Location;
import dev.tilesmith.plan.Argument;
import dev.tilesmith.runtime.host.Grid;
import dev.tilesmith.runtime.host.HostCall;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Runs the thread IR, each instruction for all threads of a block at once. */
public final class Simulator {
    private Simulator() {}

    /**
     * Runs a launch on all cores.
     *
     * @throws dev.tilesmith.runtime.host.KernelFault at the first stray access, uninitialised read or race
     */
    public static Report run(ThreadKernel kernel, long blocks, HostCall call) {
        Map<String, GlobalTensor> tensors = new HashMap<>();
        for (Argument argument : kernel.arguments()) {
            if (argument instanceof Argument.Address(String name)) {
                tensors.put(name, new GlobalTensor(name, call.tensor(name)));
            }
        }
        boolean inOrder = Instruction.flatten(kernel.body()).stream()
                .anyMatch(i -> i instanceof Instruction.Atomic || i instanceof Instruction.Print);
        List<Core> cores = Grid.run(blocks, inOrder, () -> new Core(kernel, call, tensors), Core::run);

        Map<Location, Map<Counter, Long>> lines =
                new TreeMap<>(Comparator.comparing(Location::file).thenComparingInt(Location::line));
        Map<String, Long> instructions = new TreeMap<>();
        for (Core core : cores) {
            for (Line line : core.finish(instructions)) {
                Map<Counter, Long> sums = lines.computeIfAbsent(line.at(), _ -> new EnumMap<>(Counter.class));
                for (Counter counter : Counter.values()) {
                    sums.merge(counter, line.count(counter), Long::sum);
                }
            }
        }
        return new Report(
                kernel.name(),
                blocks,
                kernel.threads(),
                kernel.sharedBytes(),
                Collections.unmodifiableMap(lines),
                Collections.unmodifiableMap(instructions));
    }
}
