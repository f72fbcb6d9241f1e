package dev.tilesmith.samples.reference;

import static dev.tilesmith.samples.reference.Algebra.left;
import static dev.tilesmith.samples.reference.Algebra.plus;
import static dev.tilesmith.samples.reference.Algebra.right;
import static dev.tilesmith.samples.reference.Algebra.scaled;
import static dev.tilesmith.samples.reference.Algebra.softmax;
import static dev.tilesmith.samples.reference.Algebra.vector;

import dev.tilesmith.samples.cases.Case;
import dev.tilesmith.samples.cases.Draw;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** The teaching kernels. */
public enum TeachingReference implements Reference {
    VECTOR_ADD,
    SOFTMAX,
    MATMUL,
    ATTENTION;

    @Override
    public List<String> fields() {
        return switch (this) {
            case VECTOR_ADD -> List.of("N");
            case SOFTMAX -> List.of("M", "N");
            case MATMUL -> List.of("M", "N", "K");
            case ATTENTION -> List.of("B", "T", "H", "D");
        };
    }

    @Override
    public void draw(Case spec, Draw draw) {
        switch (this) {
            case VECTOR_ADD ->
                List.of("x", "y").forEach(name -> draw.tensor(name, draw.normal(name, 1), spec.size("N")));
            case SOFTMAX -> draw.tensor("x", draw.normal("x", 3), spec.size("M"), spec.size("N"));
            case MATMUL -> {
                draw.tensor("a", draw.normal("a", 1), spec.size("M"), spec.size("K"));
                draw.tensor("b", draw.normal("b", 1), spec.size("K"), spec.size("N"));
            }
            case ATTENTION -> List.of("q", "k", "v").forEach(name -> draw.tokens(name, spec.size("H"), spec.size("D")));
        }
    }

    @Override
    public Map<String, Array> evaluate(Arguments arguments) {
        return switch (this) {
            case VECTOR_ADD -> {
                Array x = arguments.get("x");
                yield Map.of(
                        "sum", new Array(plus(x.values(), arguments.get("y").values()), x.shape()));
            }
            case SOFTMAX -> {
                Array x = arguments.get("x");
                yield Map.of("y", byRows(row -> softmax(x.run(row, x.size(1))), x.shape()));
            }
            case MATMUL -> {
                Array a = arguments.get("a"), b = arguments.get("b");
                IntFunction<double[]> rows =
                        row -> a.size(1) == 0 ? new double[b.size(1)] : left(a.run(row, a.size(1)), b.values());
                yield Map.of("c", byRows(rows, a.size(0), b.size(1)));
            }
            case ATTENTION -> Map.of("o", attention(arguments));
        };
    }

    @Override
    public double operations(Case spec) {
        return switch (this) {
            case VECTOR_ADD, SOFTMAX -> 0;
            case MATMUL -> 2.0 * spec.size("M") * spec.size("N") * spec.size("K");
            // Two products, each over the causal half of the scores.
            case ATTENTION -> 2.0 * spec.size("B") * spec.size("H") * spec.size("T") * spec.size("T") * spec.size("D");
        };
    }

    private static Array attention(Arguments arguments) {
        Array q = arguments.get("q"), k = arguments.get("k"), v = arguments.get("v");
        int time = q.size(1), heads = q.size(2), width = q.size(3);
        double scale = arguments.scalar("scale", 1 / Math.sqrt(width));
        return byRows(
                row -> {
                    int step = row / heads % time, first = row - step * heads;
                    double[] query = scaled(scale, q.run(row, width));
                    double[] weights = softmax(vector(step + 1, j -> right(query, k.run(first + j * heads, width))[0]));
                    return IntStream.rangeClosed(0, step)
                            .mapToObj(j -> scaled(weights[j], v.run(first + j * heads, width)))
                            .reduce(new double[width], Algebra::plus);
                },
                q.shape());
    }

    private static Array byRows(IntFunction<double[]> rows, long... shape) {
        Array result = Array.zeros(shape);
        IntStream.range(0, Array.count(Arrays.copyOf(shape, shape.length - 1)))
                .parallel()
                .forEach(row -> result.add(row, rows.apply(row)));
        return result;
    }
}
