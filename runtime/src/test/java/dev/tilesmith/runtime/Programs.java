package dev.tilesmith.runtime;

import static dev.tilesmith.ir.DType.F32;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.Flag;
import dev.tilesmith.dsl.Kernel;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.dsl.Scalar;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.ir.DType;

/** Small programs, each of which shows the runtime one feature or fault. */
final class Programs {
    private Programs() {}

    static float[] ramp(int count) {
        float[] values = new float[count];
        for (int i = 0; i < count; i++) {
            values[i] = i + 1;
        }
        return values;
    }

    static float[] times(float factor, float[] values) {
        float[] scaled = new float[values.length];
        for (int i = 0; i < values.length; i++) {
            scaled[i] = factor * values[i];
        }
        return scaled;
    }

    /** An f32 tensor that counts from 1. */
    static DeviceTensor ramp(Device device, long... shape) {
        DeviceTensor tensor = device.allocate(F32, shape);
        return tensor.upload(ramp((int) tensor.elements()));
    }

    /** y = factor x, or its negative; in place if the caller wants. */
    static final class Scale extends Kernel {
        private final Dim batch = dim("B"), time = dim("T"), width = fixed("D");
        private final Tensor x = in("x", batch, time, width);
        private final Tensor y = out("y", batch, time, width).typeOf(x).mayReplace(x);
        private final Scalar factor = scalar("factor");
        private final Flag negate = flag("negate");

        Scale() {
            super("scale", "y = factor x");
            sequences(batch, time);
            sizeClass("length", time);
        }

        @Override
        protected void body(KernelBuilder p) {
            p.warps(4);
            Span rows = p.grid(time, p.tunable("ROWS", 32, 64, 128)), columns = width.whole();
            Tile b = p.grid(batch);
            Tile scaled = x.load(b, rows, columns).mul(factor.orElse(2));
            y.store(negate.isSet() ? scaled.neg() : scaled, b, rows, columns);
        }
    }

    /** y = 2 x and, if it is wanted, z = 3 x. */
    static final class Multiples extends Kernel {
        private final Dim n = dim("N");
        private final Tensor x = in("x", n), y = out("y", n), z = out("z", n).optional();

        Multiples() {
            super("multiples", "y = 2 x, z = 3 x");
        }

        @Override
        protected void body(KernelBuilder p) {
            Span i = p.grid(n, p.tunable("BLOCK", 256, 512));
            y.store(x.load(i).mul(2), i);
            if (z.isPresent()) {
                z.store(x.load(i).mul(3), i);
            }
        }
    }

    /** y += x. */
    static final class Accumulate extends Kernel {
        private final Dim n = dim("N");
        private final Tensor x = in("x", n), y = inOut("y", n).typeOf(x);

        Accumulate() {
            super("accumulate", "y += x");
        }

        @Override
        protected void body(KernelBuilder p) {
            Span i = p.grid(n, p.tunable("BLOCK", 256, 512));
            y.store(y.load(i).add(x.load(i)), i);
        }
    }

    /** y = 2 x, in configurations of which only {@link #RIGHT} is right. */
    static final class Faulty extends Kernel {
        static final int RIGHT = 0, HALF_WRITTEN = 1, ONE_WRONG = 2;

        private final Dim n = dim("N");
        private final Tensor x = in("x", n), y = out("y", n).typeOf(x);
        private final int[] faults;

        Faulty(int... faults) {
            super("faulty", "y = 2 x");
            this.faults = faults;
        }

        @Override
        protected void body(KernelBuilder p) {
            p.warps(4);
            int fault = p.tunable("FAULT", faults);
            Span i = p.grid(n, 256);
            Tile twice = x.load(i).mul(2);
            switch (fault) {
                case HALF_WRITTEN -> p.when(i.index().rem(2).eq(0), () -> y.store(twice, i));
                case ONE_WRONG -> y.store(i.positions().eq(700).select(twice.neg(), twice), i);
                default -> y.store(twice, i);
            }
        }
    }

    /** y = x^3 in two launches, through a workspace; it saves x^2 for {@link CubeBackward}. */
    static final class Cube extends Program {
        private final Dim n = dim("N");
        private final Tensor x = in("x", n), y = out("y", n), square = saved("square", n);

        Cube() {
            super("cube.forward", "y = x^3");
        }

        @Override
        protected void plan(PlanBuilder plan) {
            Tensor partial = plan.workspace("partial", F32, n);
            plan.launch("square", p -> {
                Span i = p.grid(n, 256);
                Tile value = x.load(i);
                partial.store(value.mul(value), i);
            });
            plan.launch("finish", p -> {
                Span i = p.grid(n, 256);
                y.store(partial.load(i).mul(x.load(i)), i);
                if (square.isPresent()) {
                    square.store(partial.load(i), i);
                }
            });
        }
    }

    /** dx = 3 x^2 dy, clipped. */
    static final class CubeBackward extends Kernel {
        private final Dim n = dim("N");
        private final Tensor square = in("square", n), dy = in("dy", n), dx = out("dx", n);
        private final Scalar clip = scalar("clip");

        CubeBackward() {
            super("cube.backward", "the gradient of cube");
        }

        @Override
        protected void body(KernelBuilder p) {
            Span i = p.grid(n, 256);
            dx.store(square.load(i).mul(dy.load(i)).mul(3).min(clip.orElse(1e30)), i);
        }
    }

    /** Stores the values that have no plain literal in C. */
    static final class Constants extends Kernel {
        static final float[] FLOATS = {
            Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY, Float.NaN, -0f, Float.MIN_VALUE, -1e-39f
        };

        private final Tensor floats = out("floats", Dim.of(FLOATS.length)),
                longs = out("longs", Dim.of(2)).type(DType.I64);

        Constants() {
            super("constants", "special values");
        }

        @Override
        protected void body(KernelBuilder p) {
            p.warps(1);
            for (int i = 0; i < FLOATS.length; i++) {
                floats.store(p.full(FLOATS[i]), p.constant(i));
            }
            longs.store(p.constant(Long.MIN_VALUE), p.constant(0));
            longs.store(p.constant(Long.MAX_VALUE), p.constant(1));
        }
    }
}
