package dev.tilesmith.samples.reference;

import dev.tilesmith.samples.cases.Case;
import dev.tilesmith.samples.cases.Draw;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What the operators share: batches, packed sequences, heads, direction, and the states at both ends. A subclass
 * defines one step of one head, forward and backward.
 */
abstract class Recurrence implements Reference {
    private static final String OFFSETS = "cu_seqlens";
    private static final List<String> WITHOUT_GRADIENT = List.of("do", "dht", OFFSETS);

    /** The fields that only this operator reads. */
    abstract List<String> ownFields();

    /** Declares the inputs other than states, offsets and {@code do}. */
    abstract void drawInputs(Case spec, Draw draw);

    /** The shape of one sequence's state: [D], or [H, K, V]. */
    abstract long[] stateShape(Case spec);

    abstract long[] stateShape(Arguments arguments);

    /** Returns the state after a step. */
    abstract double[] advance(Step step, double[] before);

    /** The step's output, given the state after it. */
    abstract double[] output(Step step, double[] after);

    /**
     * Adds a step's share to the gradients of the inputs.
     *
     * @param later the gradient of {@code after} that later steps give
     * @return the gradient of {@code before}
     */
    abstract double[] retreat(Step step, double[] before, double[] after, double[] later);

    @Override
    public final List<String> fields() {
        List<String> shared = List.of("lengths", "decay", "state", "backward", "sliced");
        return Stream.of(List.of("B", "T"), ownFields(), shared)
                .flatMap(List::stream)
                .toList();
    }

    @Override
    public final void draw(Case spec, Draw draw) {
        drawInputs(spec, draw);
        long[] state = stateShape(spec);
        if (spec.state()) {
            draw.states("h0", state);
        }
        if (!spec.lengths().isEmpty()) {
            draw.offsets(OFFSETS);
        }
        if (spec.backward()) {
            draw.tokens("do", outputShape(state));
            if (spec.state()) {
                draw.states("dht", state);
            }
        }
    }

    @Override
    public final Map<String, Array> evaluate(Arguments arguments) {
        long[] state = stateShape(arguments);
        Array first = arguments.get(arguments.has("x") ? "x" : "q");
        int batch = first.size(0), time = first.size(1);
        int[] offsets = arguments.has(OFFSETS)
                ? Arrays.stream(arguments.get(OFFSETS).values())
                        .mapToInt(at -> (int) at)
                        .toArray()
                : IntStream.rangeClosed(0, batch).map(row -> row * time).toArray();
        int sequences = offsets.length - 1, heads = state.length == 1 ? 1 : (int) state[0];

        Map<String, Array> results = new LinkedHashMap<>();
        results.put("o", Array.zeros(join(new long[] {batch, time}, outputShape(state))));
        results.put("ht", Array.zeros(join(new long[] {sequences}, state)));
        if (arguments.has("do")) {
            arguments.tensors().entrySet().stream()
                    .filter(input -> !WITHOUT_GRADIENT.contains(input.getKey()))
                    .forEach(input -> results.put(
                            "d" + input.getKey(), Array.zeros(input.getValue().shape())));
        }
        boolean reverse = arguments.flags().contains("reverse");
        IntStream.range(0, sequences * heads).parallel().forEach(index -> {
            int start = offsets[index / heads], end = offsets[index / heads + 1];
            List<Step> steps = IntStream.range(start, end)
                    .mapToObj(token -> new Step(arguments, results, token, index % heads, heads, state.length > 1))
                    .toList();
            sweep(arguments, results, index, Array.count(state) / heads, reverse ? steps.reversed() : steps);
        });
        return results;
    }

    /** One head of one sequence. Only about 2 sqrt(T) states are held at a time. */
    private void sweep(Arguments arguments, Map<String, Array> results, int index, int size, List<Step> steps) {
        int stretch = (int) Math.sqrt(steps.size()) + 1;
        List<double[]> checkpoints = new ArrayList<>();
        double[] state = arguments.has("h0") ? arguments.get("h0").run(index, size) : new double[size];
        for (int i = 0; i < steps.size(); i++) {
            if (i % stretch == 0) {
                checkpoints.add(state);
            }
            state = advance(steps.get(i), state);
            steps.get(i).add("o", output(steps.get(i), state));
        }
        Objects.requireNonNull(results.get("ht")).add(index, state);
        if (!arguments.has("do")) {
            return;
        }
        double[] gradient = arguments.has("dht") ? arguments.get("dht").run(index, size) : new double[size];
        for (int c = checkpoints.size() - 1; c >= 0; c--) {
            List<Step> part = steps.subList(c * stretch, Math.min(steps.size(), (c + 1) * stretch));
            List<double[]> states = new ArrayList<>(List.of(checkpoints.get(c)));
            part.forEach(step -> states.add(advance(step, states.getLast())));
            for (int i = part.size() - 1; i >= 0; i--) {
                gradient = retreat(part.get(i), states.get(i), states.get(i + 1), gradient);
            }
        }
        Array dh0 = results.get("dh0");
        if (dh0 != null) {
            dh0.add(index, gradient);
        }
    }

    /** A token's output has the state's shape, less K. */
    private static long[] outputShape(long[] state) {
        return state.length == 1 ? state : new long[] {state[0], state[2]};
    }

    private static long[] join(long[] front, long[] back) {
        return Stream.of(front, back).flatMapToLong(Arrays::stream).toArray();
    }
}
