package dev.tilesmith.codegen.lower;

import dev.tilesmith.codegen.Target;
import dev.tilesmith.codegen.layout.RegisterBudget;
import dev.tilesmith.codegen.shared.Placement;
import dev.tilesmith.codegen.shared.Swizzle;
import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.ir.Buffer;
import dev.tilesmith.plan.Addressing;
import dev.tilesmith.plan.Launch;
import java.util.ArrayList;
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
        RegisterBudget budget = RegisterBudget.of(launch.kernel(), roles.all().size(), target);
        List<List<Instruction>> bodies = new ArrayList<>();
        for (Roles.Role role : roles.all()) {
            List<Instruction> own = new ArrayList<>();
            if (!budget.isEven()) {
                boolean computes = !relay.fetches(role);
                own.add(new Instruction.SetRegisters(computes ? budget.computing() : budget.fetching(), computes));
            }
            own.addAll(new BodyLowering(emit, global, shared, relay, role).lower());
            bodies.add(own);
        }
        body = bodies.size() == 1 ? bodies.getFirst() : List.of(new Instruction.Roles(bodies));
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
