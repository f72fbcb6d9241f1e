package dev.tilesmith.samples.reference;

import java.util.Map;

/**
 * One token of one head: its slice of the inputs, and of the results.
 *
 * @param token its place among all B * T tokens
 * @param hasHeads false if the tensors have no head axis, and so count as one head
 */
record Step(Arguments arguments, Map<String, Array> results, int token, int head, int heads, boolean hasHeads) {

    /** The values of a tensor [B, T, heads, *] here. */
    double[] read(String name) {
        Array tensor = arguments.get(name);
        return tensor.run(index(tensor), tensor.span(hasHeads ? 3 : 2));
    }

    /** The same for an optional tensor. */
    double[] readOrZeros(String name, int width) {
        return arguments.has(name) ? read(name) : new double[width];
    }

    /** This head's part of a tensor [heads, *]. */
    double[] readWeights(String name) {
        Array tensor = arguments.get(name);
        return tensor.run(group(tensor.size(0)), tensor.span(1));
    }

    /** Adds to a result [B, T, heads, *], if the call has it. */
    void add(String name, double... values) {
        Array tensor = results.get(name);
        if (tensor != null) {
            tensor.add(index(tensor), values);
        }
    }

    /** Adds to a result [heads, *], if the call has it. */
    void addWeights(String name, double[] values) {
        Array tensor = results.get(name);
        if (tensor != null) {
            tensor.add(group(tensor.size(0)), values);
        }
    }

    private int index(Array tensor) {
        return hasHeads ? token * tensor.size(2) + group(tensor.size(2)) : token;
    }

    /** Consecutive heads share one of a tensor that has fewer. */
    private int group(int count) {
        return head / (heads / count);
    }
}
