package dev.tilesmith.samples.cases;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.samples.cases.RandomTensor.Rows;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.ToDoubleFunction;
import java.util.random.RandomGenerator;
import java.util.stream.LongStream;

/** Collects the recipes for a case's inputs. */
public final class Draw {
    /** The most elements of one tensor: more than any device holds, and far from overflow. */
    public static final long MAX_ELEMENTS = 1L << 40;

    private final Case spec;
    private final long seed;
    private final Map<String, RandomTensor> tensors = new LinkedHashMap<>();

    public Draw(Case spec, long seed) {
        this.spec = spec;
        this.seed = seed;
    }

    public static double sigmoid(double x) {
        return 1 / (1 + Math.exp(-x));
    }

    /** The random numbers of one row of a named stream. Tensors that are related share a stream. */
    public RandomGenerator random(String stream, long row) {
        return new SplittableRandom(
                new SplittableRandom(31 * seed).nextLong() + ((long) stream.hashCode() << 40) + row);
    }

    /** Rows of independent values. */
    public Rows each(String stream, ToDoubleFunction<RandomGenerator> distribution) {
        return (row, values) -> {
            RandomGenerator random = random(stream, row);
            Arrays.setAll(values, _ -> distribution.applyAsDouble(random));
        };
    }

    /** Rows of normal values around zero. */
    public Rows normal(String stream, double deviation) {
        return each(stream, random -> deviation * random.nextGaussian());
    }

    /** Adds a tensor of the given shape. */
    public void tensor(String name, Rows rows, long... shape) {
        tensor(name, spec.dtype(), rows, shape);
    }

    /** The same, with a type of its own unless the case gives it one. */
    public void tensor(String name, DType type, Rows rows, long... shape) {
        add(name, type, shape, shape.length <= 1 ? 1 : shape[shape.length - 1], rows);
    }

    /** Adds a tensor of shape [B, T, token...], or its head-first form. */
    public void tokens(String name, Rows rows, long... token) {
        long[] shape = prepend(spec.size("B"), prepend(spec.size("T"), token));
        if (spec.headFirst()) {
            shape[1] = token[0];
            shape[2] = spec.size("T");
        }
        // A repeat must keep rows whole, and those of a head-first [B, H, T] run along time.
        long unit = spec.headFirst() && token.length == 1
                ? shape[2]
                : Arrays.stream(token).reduce(1, Math::multiplyExact);
        add(name, spec.dtype(), shape, unit, rows);
    }

    /** Adds a tensor of standard normal values of shape [B, T, token...]. */
    public void tokens(String name, long... token) {
        tokens(name, normal(name, 1), token);
    }

    /** Adds a tensor of log gates of shape [B, T, token...]. */
    public void gates(String name, long... token) {
        tokens(name, each(name, spec.decay()::draw), token);
    }

    /** Adds an fp32 tensor with one state for each sequence. */
    public void states(String name, long... state) {
        add(name, DType.F32, prepend(spec.sequences(), state), state[state.length - 1], normal(name, 0.5));
    }

    /** Adds the offsets of the case's packed sequences. */
    public void offsets(String name) {
        long[] offsets =
                prepend(0, spec.lengths().stream().mapToLong(Long::longValue).toArray());
        Arrays.parallelPrefix(offsets, Long::sum);
        Rows rows = (row, values) -> values[0] = (double) offsets[(int) row];
        add(name, DType.I64, new long[] {offsets.length}, 1, rows);
    }

    /** All that were added, in order. */
    public Map<String, RandomTensor> tensors() {
        for (String name : spec.dtypes().keySet()) {
            if (!tensors.containsKey(name)) {
                throw new InputException("dtypes names '%s', but this case has only %s"
                        .formatted(name, String.join(", ", tensors.keySet())));
            }
        }
        return Collections.unmodifiableMap(tensors);
    }

    private void add(String name, DType usual, long[] shape, long unit, Rows rows) {
        if (Arrays.stream(shape).mapToDouble(size -> (double) Math.max(size, 1)).reduce(1, (a, b) -> a * b)
                > (double) MAX_ELEMENTS) {
            throw new InputException("'%s' would have shape %s, over the limit of 2^40 elements; use smaller sizes"
                    .formatted(name, Arrays.toString(shape)));
        }
        tensors.put(name, new RandomTensor(spec.dtypes().getOrDefault(name, usual), shape, unit, rows));
    }

    private static long[] prepend(long first, long[] rest) {
        return LongStream.concat(LongStream.of(first), LongStream.of(rest)).toArray();
    }
}
