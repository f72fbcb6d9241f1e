package dev.tilesmith.runtime.random;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Seeded choices. */
final class Dice {
    private final SplittableRandom random;

    Dice(long seed) {
        random = new SplittableRandom(seed);
    }

    boolean oneIn(int cases) {
        return below(cases) == 0;
    }

    int below(int limit) {
        return random.nextInt(limit);
    }

    int between(int least, int most) {
        return least + below(most - least + 1);
    }

    @SafeVarargs
    final <T> T of(T... choices) {
        return choices[below(choices.length)];
    }

    <T> T among(List<T> choices) {
        return choices.get(below(choices.size()));
    }

    /** A power of two up to {@code most}. */
    int power(int most) {
        return 1 << between(0, Integer.numberOfTrailingZeros(Integer.highestOneBit(most)));
    }

    int[] order(int count) {
        List<Integer> order = new ArrayList<>(IntStream.range(0, count).boxed().toList());
        Collections.shuffle(order, random);
        return order.stream().mapToInt(axis -> axis).toArray();
    }

    /** A shape of exactly {@code elements}. */
    int[] shape(int rank, int elements) {
        int[] shape = new int[rank];
        int rest = elements;
        for (int axis : order(rank)) {
            shape[axis] = power(rest);
            rest /= shape[axis];
        }
        shape[below(rank)] *= rest;
        return shape;
    }

    /** How many of up to {@code warps} warps share each axis, given the most that each can take. */
    int[] split(int warps, int... most) {
        int[] split = new int[most.length];
        Arrays.fill(split, 1);
        for (int used = 1; used < warps; used *= 2) {
            int axis = below(most.length);
            split[axis] = Math.min(2 * split[axis], most[axis]);
        }
        return split;
    }
}
