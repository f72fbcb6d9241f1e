package dev.tilesmith.runtime.sim;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.ThreadKernel;
import dev.tilesmith.runtime.host.HostCall;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One core's share of a launch: a block with its own memory, and the warps of each role. */
final class Core {
    private final Block block;
    private final Turns turns;
    private final List<Warps> roles;

    Core(ThreadKernel kernel, HostCall call, Map<String, GlobalTensor> tensors) {
        List<List<Instruction>> bodies = kernel.body().stream()
                .flatMap(i -> i instanceof Instruction.Roles r ? Stream.of(r.bodies()) : Stream.empty())
                .findFirst()
                .orElse(List.of(kernel.body()));
        block = new Block(kernel.name(), kernel.threads() / bodies.size());
        turns = new Turns(block);
        Warps.Surroundings around =
                new Warps.Surroundings(kernel, call, tensors, block, new SharedMemory(kernel, block), turns);
        roles = IntStream.range(0, bodies.size())
                .mapToObj(role -> new Warps(around, role, bodies.get(role)))
                .toList();
    }

    void run(long blockIndex) {
        block.begin(blockIndex);
        if (roles.size() == 1) {
            roles.getFirst().run();
        } else {
            turns.run(roles);
        }
        for (int role = roles.size() - 1; role >= 0; role--) {
            block.switchTo(role);
            roles.get(role).endBlock();
        }
    }

    /** Adds this core's instructions to {@code kinds}, and returns the lines that ran. */
    List<Line> finish(Map<String, Long> kinds) {
        roles.forEach(role -> role.count(kinds));
        return block.lines().stream()
                .filter(each -> each.count(Counter.INSTRUCTIONS) > 0)
                .toList();
    }
}
