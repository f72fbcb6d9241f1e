package dev.tilesmith.cli;

import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.samples.Pass;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Opening a GPU takes half a second, and a new JVM as long again to link the code that parses options and traces
 * kernels. These overlap the two. They yield nothing: whatever fails here fails again, and is reported, in its turn.
 */
final class HeadStart {
    private static final List<String> ON_A_DEVICE = List.of("run", "tune", "bench");

    private HeadStart() {}

    /** Starts the driver if the words, not parsed yet, may ask for a GPU. It must be done before the process exits. */
    static CompletableFuture<?> driver(String[] arguments) {
        boolean likely = arguments.length > 0
                && ON_A_DEVICE.contains(arguments[0])
                && Arrays.stream(arguments).noneMatch(word -> word.matches("(?i)(--backend=)?(cpu|sim)|-h|--help"));
        return likely ? inBackground(Device::gpuCount) : CompletableFuture.completedFuture(null);
    }

    /** Goes through the motions of finding the winners of some passes. */
    static CompletableFuture<?> rehearse(List<Pass> passes) {
        return inBackground(() -> {
            new TuningCache(TuningCache.defaultFolder()).shipped();
            passes.forEach(pass -> pass.program()
                    .trace(pass.binding().specialization(), Map.of())
                    .fingerprint());
        });
    }

    private static CompletableFuture<?> inBackground(Runnable work) {
        return CompletableFuture.runAsync(work, Thread.ofPlatform().daemon()::start)
                .exceptionally(_ -> null);
    }
}
