package dev.tilesmith.runtime;

import dev.tilesmith.autotune.Lookup;
import dev.tilesmith.autotune.Signature;
import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.autotune.TuningKey;
import dev.tilesmith.autotune.Winner;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.plan.Binding;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds what tuning has stored for a call without a device, for those who generate code. */
public final class StoredWinners {
    private StoredWinners() {}

    /**
     * The winner that each GPU model and NVRTC version would take for a call on contiguous tensors. The cache's own
     * come before the shipped ones, and stale ones are left out.
     */
    public static List<Winner> of(TuningCache cache, Program program, Binding binding) {
        TuningKey key = TuningKeys.of(program, Frame.of(program.signature(), binding, Map.of()));
        Function<Map<String, Integer>, Signature> signer =
                choices -> Candidates.signatureOf(program.trace(binding.complete(), choices));
        return Stream.concat(cache.list().stream(), cache.shipped().stream())
                .filter(winner -> winner.key().equals(key))
                .map(Winner::platform)
                .distinct()
                .map(platform -> cache.lookup(key, platform, signer))
                .flatMap(found -> found instanceof Lookup.Hit hit ? Stream.of(hit.winner()) : Stream.of())
                .toList();
    }

    /**
     * What a call without a winner of its own would take from a shipped one for a similar call.
     *
     * @param takes whether the call can run a configuration
     */
    public static Optional<Map<String, Integer>> near(
            TuningCache cache, Program program, Binding binding, Predicate<Map<String, Integer>> takes) {
        Frame frame = Frame.of(program.signature(), binding, Map.of());
        NearWinners near = new NearWinners(program, TuningKeys.of(program, frame));
        return cache.shipped().stream()
                .map(Winner::platform)
                .distinct()
                .flatMap(platform -> near.among(cache.shipped(), platform, takes).stream())
                .findFirst();
    }
}
