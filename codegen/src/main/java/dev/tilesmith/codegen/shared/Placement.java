package dev.tilesmith.codegen.shared;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.ThreadKernel.Region;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Places regions in shared memory and guards them with barriers. Regions share memory when their lives are apart, but
 * not at the price of a barrier inside a loop, unless they would not fit.
 */
public record Placement(List<Region> regions, List<Instruction> body) {
    /**
     * A region that wants a place.
     *
     * @param loopDepth how many loops enclose its declaration; it keeps its data through deeper ones
     */
    public record Request(String name, int bytes, int alignment, int loopDepth) {}

    private record Life(int first, int last) {
        Life cover(Life other) {
            return new Life(Math.min(first, other.first), Math.max(last, other.last));
        }

        boolean meets(Life other) {
            return first <= other.last && other.first <= last;
        }
    }

    /**
     * Places the regions of a kernel.
     *
     * @param limit the bytes that a block can have
     * @param share the bytes that leave room for the other blocks that are to be resident
     */
    public static Placement of(List<Request> requests, List<Instruction> body, int limit, int share) {
        Map<Integer, Life> lives = lives(requests, body);
        Set<Set<Integer>> concurrent = concurrent(body), costly = new HashSet<>(concurrent);
        Barriers.insert(body, (earlier, later, inLoop) -> {
            if (inLoop) {
                costly.add(Set.of(earlier, later));
            }
            return false;
        });
        List<Region> roomy = place(requests, lives, costly), tight = place(requests, lives, concurrent);
        boolean needsTight = !fits(roomy, limit) || (!fits(roomy, share) && fits(tight, share));
        List<Region> regions = needsTight ? tight : roomy;
        return new Placement(regions, Barriers.insert(body, (a, b, _) -> overlap(regions.get(a), regions.get(b))));
    }

    /** The pairs of regions that two roles may use at the same moment. */
    private static Set<Set<Integer>> concurrent(List<Instruction> body) {
        Set<Set<Integer>> pairs = new HashSet<>();
        if (body.size() == 1 && body.getFirst() instanceof Instruction.Roles roles) {
            Set<Integer> ofEarlierRoles = new HashSet<>();
            for (List<Instruction> role : roles.bodies()) {
                Set<Integer> own = Instruction.regions(role);
                own.forEach(a -> ofEarlierRoles.forEach(b -> pairs.add(Set.copyOf(List.of(a, b)))));
                ofEarlierRoles.addAll(own);
            }
        }
        return pairs;
    }

    private static Map<Integer, Life> lives(List<Request> requests, List<Instruction> body) {
        Map<Integer, Life> lives = new TreeMap<>();
        List<Life> loops = new ArrayList<>();
        int position = 0;
        for (Instruction instruction : Instruction.flatten(body)) {
            Life here = new Life(position, position);
            position++;
            loops.removeIf(loop -> !loop.meets(here));
            if (instruction instanceof Instruction.Loop loop) {
                loops.add(new Life(
                        here.first,
                        here.first + Instruction.flatten(loop.body()).size()));
            }
            instruction.sharedAccesses().forEach(access -> {
                int depth = requests.get(access.region()).loopDepth();
                lives.merge(access.region(), loops.size() > depth ? loops.get(depth) : here, Life::cover);
            });
        }
        return lives;
    }

    /** Largest first, each at the lowest offset that is free for all its life. */
    private static List<Region> place(List<Request> requests, Map<Integer, Life> lives, Set<Set<Integer>> apart) {
        List<Region> regions = new ArrayList<>(requests.stream()
                .map(request -> new Region(request.name(), 0, 0))
                .toList());
        Comparator<Map.Entry<Integer, Life>> bySize =
                Comparator.comparingInt(entry -> -requests.get(entry.getKey()).bytes());
        for (Map.Entry<Integer, Life> entry :
                lives.entrySet().stream().sorted(bySize).toList()) {
            int id = entry.getKey();
            List<Region> obstacles = lives.entrySet().stream()
                    .filter(other -> other.getKey() != id)
                    .filter(other ->
                            other.getValue().meets(entry.getValue()) || apart.contains(Set.of(id, other.getKey())))
                    .map(other -> regions.get(other.getKey()))
                    .sorted(Comparator.comparingInt(Region::offset))
                    .toList();
            Region region =
                    new Region(requests.get(id).name(), 0, requests.get(id).bytes());
            int alignment = requests.get(id).alignment();
            for (Region obstacle : obstacles) {
                if (overlap(region, obstacle)) {
                    region = new Region(
                            region.name(), Math.ceilDiv(end(obstacle), alignment) * alignment, region.bytes());
                }
            }
            regions.set(id, region);
        }
        return List.copyOf(regions);
    }

    private static boolean fits(List<Region> regions, int bytes) {
        return regions.stream().allMatch(region -> end(region) <= bytes);
    }

    private static boolean overlap(Region a, Region b) {
        return a.offset() < end(b) && b.offset() < end(a);
    }

    private static int end(Region region) {
        return region.offset() + region.bytes();
    }
}
