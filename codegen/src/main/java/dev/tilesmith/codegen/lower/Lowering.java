package dev.tilesmith.codegen.lower;

import dev.tilesmith.codegen.Target;
import dev.tilesmith.codegen.shared.Placement;
import dev.tilesmith.codegen.shared.Swizzle;
import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.ir.Buffer;
import dev.tilesmith.plan.Addressing;
import dev.tilesmith.plan.Launch;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A kernel as thread IR, before most of the barriers for shared memory are placed. */
public final class Lowering {
    private final Emitter emit = new Emitter();
    private final SharedMemory shared;
    private final List<Instruction> body;

    /** Lowers a kernel with the given swizzles, or with none. */
    public Lowering(
            Launch launch,
            Map<String, Addressing> addressing,
            Target target,
            Roles roles,
            Set<Buffer> inTerms,
            List<Swizzle> swizzles) {
        shared = new SharedMemory(emit, target, roles::isReadByGroups, inTerms, swizzles);
        GlobalMemory global = new GlobalMemory(emit, launch, addressing);
        Relay relay = new Relay(emit, shared, roles);
        List<List<Instruction>> bodies = roles.all().stream()
                .map(role -> new BodyLowering(emit, global, shared, relay, role).lower())
                .toList();
        body = bodies.size() == 1
                ? bodies.getFirst()
                : List.of(new Instruction.Roles(bodies.getFirst(), bodies.getLast()));
    }

    public List<Instruction> body() {
        return body;
    }

    public int registerCount() {
        return emit.registerCount();
    }

    public List<Placement.Request> regions() {
        return shared.requests();
    }

    /** The swizzles that suit the accesses that this lowering made. */
    public List<Swizzle> bestSwizzles() {
        return shared.bestSwizzles();
    }
}
