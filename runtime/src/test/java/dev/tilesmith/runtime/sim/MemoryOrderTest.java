package dev.tilesmith.runtime.sim;

import static dev.tilesmith.ir.DType.F32;
import static dev.tilesmith.runtime.host.Sketch.first;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceTensor;
import java.util.Arrays;
import java.util.Map;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;

/** A block's loads and stores of one tensor take effect in order, even where other warps make them. */
class MemoryOrderTest {
    private static final int WIDTH = 256;

    /** One kernel numbers the columns of {@code y}, and a second one changes it. */
    private static final class Update extends Program {
        final Dim m = dim("M"), n = dim("N");
        final Tensor y = out("y", m, n);
        private final BiConsumer<KernelBuilder, Update> change;

        Update(BiConsumer<KernelBuilder, Update> change) {
            super("update", "a test's program");
            this.change = change;
        }

        @Override
        protected void plan(PlanBuilder plan) {
            plan.launch("number", p -> y.store(p.iota(WIDTH), p.grid(m), first(p, n, WIDTH)));
            plan.launch("change", p -> change.accept(p, this));
        }

        /** Another warp loads an element than stores it. */
        void mirror(KernelBuilder p, Tile from, Tile to) {
            Span mirrored = n.all().reversed().tiles(WIDTH).get(p.constant(0));
            y.store(y.load(from, mirrored).add(1), to, first(p, n, WIDTH));
        }
    }

    private static float[] lastRow(int rows, BiConsumer<KernelBuilder, Update> change) {
        try (Device device = Device.sim()) {
            DeviceTensor y = device.allocate(F32, rows, WIDTH);
            device.call(new Update(change))
                    .configuration(Map.of())
                    .with("y", y)
                    .run()
                    .close();
            return Arrays.copyOfRange(y.toFloats(), (rows - 1) * WIDTH, rows * WIDTH);
        }
    }

    @Test
    void aLaterKernelChangesAnOutputInPlace() {
        assertThat(lastRow(1, (p, u) -> u.mirror(p, p.constant(0), p.constant(0))))
                .startsWith(256, 255)
                .endsWith(2, 1);
    }

    @Test
    void anIterationLoadsWhatTheOneBeforeStored() {
        assertThat(lastRow(3, (p, u) -> p.loop(p.constant(2), row -> u.mirror(p, row, row.add(1)))))
                .startsWith(2, 3)
                .endsWith(256, 257);
    }
}
