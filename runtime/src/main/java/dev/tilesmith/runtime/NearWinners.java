package dev.tilesmith.runtime;

import dev.tilesmith.autotune.Platform;
import dev.tilesmith.autotune.TuningKey;
import dev.tilesmith.autotune.Winner;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Specialization;
import dev.tilesmith.plan.TensorSpec;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;

/** Finds, for a call that has no winner of its own, one that was tuned on a similar call. */
final class NearWinners {
    /** Past a factor of 16 in one size, another plan may well be the right one. */
    private static final int MOST_DOUBLINGS = 4;

    private final Program program;
    private final TuningKey key;
    private final ShapeClass shape;

    NearWinners(Program program, TuningKey key) {
        this.program = program;
        this.key = key;
        shape = ShapeClass.parse(key.shapeClass());
    }

    /** The configuration of the nearest winner that is still valid, and that the call {@code takes}. */
    Optional<Map<String, Integer>> among(
            List<Winner> winners, Platform platform, Predicate<Map<String, Integer>> takes) {
        return winners.stream()
                .filter(winner -> winner.platform().equals(platform) && isNear(winner.key()))
                .sorted(Comparator.comparingLong(winner -> distance(winner.key())))
                .filter(winner -> isValid(winner) && takes.test(winner.configuration()))
                .map(Winner::configuration)
                .findFirst();
    }

    private boolean isNear(TuningKey other) {
        if (!other.program().equals(key.program()) || !other.values().equals(key.values())) {
            return false;
        }
        ShapeClass theirs = ShapeClass.parse(other.shapeClass());
        return theirs.dimensions().equals(shape.dimensions())
                && theirs.sizes().keySet().equals(shape.sizes().keySet())
                && shape.sizes().keySet().stream().allMatch(size -> doublings(size, theirs) <= MOST_DOUBLINGS)
                && program.signature().tensors().stream()
                        .filter(spec -> spec.role().isInput() && !spec.optional())
                        .map(TensorSpec::name)
                        .allMatch(name -> width(key, name).equals(width(other, name)));
    }

    /** A doubling of a size counts for more than a tensor, option or alignment that differs. */
    private long distance(TuningKey other) {
        ShapeClass theirs = ShapeClass.parse(other.shapeClass());
        return 4L
                        * shape.sizes().keySet().stream()
                                .mapToInt(size -> doublings(size, theirs))
                                .sum()
                + unshared(key.dtypes().entrySet(), other.dtypes().entrySet())
                + unshared(shape.options(), theirs.options())
                + unshared(shape.alignments(), theirs.alignments());
    }

    /** Traces the call that the winner was tuned on, to see that its kernels are still the same. */
    private boolean isValid(Winner winner) {
        ShapeClass theirs = ShapeClass.parse(winner.key().shapeClass());
        Map<String, DType> types = new LinkedHashMap<>();
        winner.key().dtypes().forEach((name, type) -> dtype(type).ifPresent(it -> types.put(name, it)));
        var tunedOn = new Specialization(theirs.dimensions(), types, theirs.options());
        try {
            return Candidates.signatureOf(program.trace(tunedOn, winner.configuration()))
                    .equals(winner.signature());
        } catch (RuntimeException stale) {
            return false;
        }
    }

    private int doublings(String size, ShapeClass other) {
        return Math.abs(Long.numberOfLeadingZeros(
                        Objects.requireNonNull(shape.sizes().get(size)))
                - Long.numberOfLeadingZeros(Objects.requireNonNull(other.sizes().get(size))));
    }

    private static long unshared(Collection<?> ours, Collection<?> theirs) {
        return ours.size()
                + theirs.size()
                - 2 * ours.stream().filter(theirs::contains).count();
    }

    private static Optional<Integer> width(TuningKey of, String tensor) {
        return dtype(of.dtypes().getOrDefault(tensor, "")).map(DType::bytes);
    }

    private static Optional<DType> dtype(String name) {
        return Arrays.stream(DType.values())
                .filter(type -> type.toString().equals(name))
                .findFirst();
    }
}
