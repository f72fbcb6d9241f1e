package dev.tilesmith.runtime.host;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.Kernel;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Binding;
import dev.tilesmith.plan.Launch;
import dev.tilesmith.runtime.cpu.Interpreter;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;

/** A kernel from the F32 matrix {@code x} to the matrix {@code y}, whose body is a lambda. */
public final class Sketch extends Kernel {
    public final Dim m = dim("M"), n = dim("N"), p = dim("P"), q = dim("Q");
    public final Tensor x = in("x", m, n), y = out("y", p, q);
    private final BiConsumer<KernelBuilder, Sketch> body;

    public Sketch(BiConsumer<KernelBuilder, Sketch> body) {
        super("sketch", "a test's kernel");
        this.body = body;
    }

    @Override
    protected void body(KernelBuilder builder) {
        body.accept(builder, this);
    }

    /** The first {@code size} indices of a dimension, padded if it has fewer. */
    public static Span first(KernelBuilder builder, Dim dim, int size) {
        return dim.tiles(size).get(builder.constant(0));
    }

    /** Runs it on {@code cpu}, and returns {@code y}. What it does not store is NaN. */
    public float[][] run(float[][] input, int rows, int columns) {
        Matrix in = Matrix.dense(DType.F32, input.length, input[0].length).fill((i, j) -> input[i][j]);
        Matrix out = Matrix.dense(DType.F32, rows, columns).fill((_, _) -> Float.NaN);
        Binding binding = Binding.of(signature(), Map.of("x", in.given(), "y", out.given()), Set.of(), false);
        HostCall call = new HostCall(Map.of("x", in.tensor(), "y", out.tensor()), binding.dimensions(), Map.of());
        for (Launch launch : trace(binding.specialization(), Map.of()).launches()) {
            Interpreter.run(launch, call);
        }
        return out.floats();
    }
}
