package dev.tilesmith.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.autotune.SweepOptions;
import dev.tilesmith.autotune.Trial;
import org.junit.jupiter.api.Test;

@NeedsGpu
final class GpuTuningTest extends TuningContract {
    @Override
    Device open() {
        return Device.cuda(0, cache);
    }

    @Test
    void aSweepReportsResources() {
        Trial winner = scale(device, 4096).sweep(SweepOptions.FULL).winner();
        assertThat(winner.resources()).containsOnlyKeys("registers", "spillBytes", "sharedBytes");
        assertThat(winner.resources().get("registers")).isBetween(1, 255);
        assertThat(winner.ms()).isPositive();
    }
}
