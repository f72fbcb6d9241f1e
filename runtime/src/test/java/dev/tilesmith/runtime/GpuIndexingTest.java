package dev.tilesmith.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.autotune.SweepOptions;
import dev.tilesmith.autotune.SweepResult;
import dev.tilesmith.autotune.Trial;
import dev.tilesmith.ir.DType;
import org.junit.jupiter.api.Test;

@NeedsGpu
class GpuIndexingTest extends IndexingContract {
    GpuIndexingTest() {
        super(Device.cuda(0));
    }

    @Test
    void aSweepAcceptsAtomicsAndLeavesTheCallersOutputAlone() {
        DeviceTensor y = device.allocate(DType.I32, 1, 2).upload(new int[] {7, 7});
        Call call = call(
                (p, k) -> k.y.atomicAdd(
                        p.constant(1), p.constant(0), k.ids.load(p.grid(k.count, p.tunable("BLOCK", 1, 64)))),
                0,
                1,
                1);
        SweepResult result = call.with("y", y).sweep(SweepOptions.FULL);
        assertThat(result.trials()).hasSize(4).noneMatch(trial -> trial.status() == Trial.Status.REJECTED);
        assertThat(y.toInts()).containsExactly(7, 7);
    }
}
