package dev.tilesmith.codegen.shared;

import dev.tilesmith.codegen.layout.Layout;
import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.SharedAccess;
import dev.tilesmith.codegen.thread.SharedAccess.Mode;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Places the barriers that shared memory needs, as late and as narrow as possible. Where both sides of a hazard give
 * each warp the same part of a region, only the warp synchronises.
 */
final class Barriers {
    private enum Need {
        NONE,
        WARP,
        BLOCK
    }

    /** The accesses since the last block barrier, each with whether a warp barrier has followed it. */
    private static final class Pending {
        final Map<SharedAccess, Boolean> accesses = new HashMap<>();

        /** Whether that barrier may have been one role's own, rather than a handover. */
        boolean followsOwnBarrier;

        Pending copy() {
            return new Pending().addAll(this);
        }

        Pending addAll(Pending other) {
            other.accesses.forEach((access, ordered) -> accesses.merge(access, ordered, Boolean::logicalAnd));
            followsOwnBarrier |= other.followsOwnBarrier;
            return this;
        }

        void pass(Instruction.Barrier barrier) {
            if (barrier.wholeBlock()) {
                accesses.clear();
                followsOwnBarrier = true;
            }
            accesses.replaceAll((_, _) -> true);
        }
    }

    /** Tells whether two different regions share memory. */
    interface Overlap {
        boolean between(int earlier, int later, boolean inLoop);
    }

    private final Overlap overlap;
    private final Set<Integer> regionsOfSeveralRoles = new HashSet<>();
    private int depth;

    private Barriers(Overlap overlap) {
        this.overlap = overlap;
    }

    static List<Instruction> insert(List<Instruction> body, Overlap overlap) {
        return new Barriers(overlap).guard(body, new Pending());
    }

    private List<Instruction> guard(List<Instruction> instructions, Pending pending) {
        List<Instruction> guarded = new ArrayList<>();
        for (Instruction instruction : instructions) {
            switch (instruction) {
                case Instruction.Loop loop -> {
                    // The first pass finds what an iteration leaves pending; the second guards the next one
                    // against that. What precedes the loop is settled once, outside it.
                    Pending carried = new Pending();
                    depth++;
                    List<Instruction> body = guard(guard(loop.body(), carried), carried);
                    depth--;
                    synchronise(exposed(body), pending, guarded);
                    guarded.add(new Instruction.Loop(loop.index(), loop.count(), body));
                    pending.addAll(carried);
                }
                case Instruction.Branch branch -> {
                    Pending other = pending.copy();
                    guarded.add(new Instruction.Branch(
                            branch.condition(), guard(branch.then(), pending), guard(branch.otherwise(), other)));
                    pending.addAll(other);
                }
                case Instruction.Barrier barrier -> {
                    guarded.add(barrier);
                    pending.pass(barrier);
                }
                case Instruction.Roles roles -> guarded.add(guard(roles));
                case Instruction.Handover handover -> handOver(handover, pending, guarded);
                case Instruction.Vote _ -> {
                    guarded.add(instruction);
                    pending.pass(new Instruction.Barrier(true));
                }
                default -> {
                    List<SharedAccess> accesses = instruction.sharedAccesses();
                    synchronise(accesses, pending, guarded);
                    accesses.forEach(access -> pending.accesses.put(access, false));
                    guarded.add(instruction);
                }
            }
        }
        return guarded;
    }

    private Instruction.Roles guard(Instruction.Roles roles) {
        Set<Integer> seen = new HashSet<>();
        for (List<Instruction> body : roles.bodies()) {
            Instruction.regions(body).stream()
                    .filter(region -> !seen.add(region))
                    .forEach(regionsOfSeveralRoles::add);
        }
        return roles.map(body -> guard(body, new Pending()));
    }

    /**
     * The handover alone would do. But racecheck 2025.3 takes accesses between a role's own barrier and the handover
     * for races with the other roles, unless a second own barrier follows them.
     */
    private void handOver(Instruction.Handover handover, Pending pending, List<Instruction> guarded) {
        Instruction.Barrier own = new Instruction.Barrier(true);
        if (pending.followsOwnBarrier
                && pending.accesses.keySet().stream()
                        .map(SharedAccess::region)
                        .anyMatch(regionsOfSeveralRoles::contains)) {
            guarded.add(own);
        }
        guarded.add(handover);
        pending.pass(own);
        pending.followsOwnBarrier = false;
    }

    /** The accesses that may run before the first block barrier. */
    private static List<SharedAccess> exposed(List<Instruction> body) {
        List<Instruction> head = body.stream()
                .takeWhile(i -> !i.equals(new Instruction.Barrier(true)))
                .toList();
        return Instruction.flatten(head).stream()
                .flatMap(i -> i.sharedAccesses().stream())
                .distinct()
                .toList();
    }

    private void synchronise(List<SharedAccess> next, Pending pending, List<Instruction> guarded) {
        Set<Need> needs = EnumSet.noneOf(Need.class);
        for (SharedAccess later : next) {
            pending.accesses.forEach((earlier, ordered) -> {
                Need need = need(earlier, later);
                needs.add(need == Need.WARP && ordered ? Need.NONE : need);
            });
        }
        if (needs.contains(Need.BLOCK) || needs.contains(Need.WARP)) {
            Instruction.Barrier barrier = new Instruction.Barrier(needs.contains(Need.BLOCK));
            guarded.add(barrier);
            pending.pass(barrier);
        }
    }

    private Need need(SharedAccess earlier, SharedAccess later) {
        if (earlier.region() != later.region()) {
            return overlap.between(earlier.region(), later.region(), depth > 0) ? Need.BLOCK : Need.NONE;
        }
        if (earlier.mode() == Mode.PREFETCH
                || later.mode() == Mode.PREFETCH
                || earlier.equals(later)
                || (earlier.mode() == Mode.READ && later.mode() == Mode.READ)) {
            return Need.NONE;
        }
        List<Integer> warps = warps(earlier);
        return warps.equals(warps(later)) && !warps.contains(0) ? Need.WARP : Need.BLOCK;
    }

    private static List<Integer> warps(SharedAccess access) {
        return access.owners().subList(Layout.LANE_BITS, access.owners().size());
    }
}
