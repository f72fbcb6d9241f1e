package dev.tilesmith.samples.cases;

import java.util.random.RandomGenerator;

/** How strong random gates are. */
public enum Decay {
    /** The log of a sigmoid: the state halves about every step. */
    USUAL,
    /** A memory of some hundred steps. */
    WEAK,
    /** RWKV-7's range, from -0.61 to 0. */
    RWKV,
    /** Twelve times the usual. */
    STRONG,
    /** Weak, but one gate in twenty is -60. */
    SPIKY,
    /** Weak, but three gates in a hundred are minus infinity. */
    RESET;

    /** One gate, as a natural logarithm. */
    public double draw(RandomGenerator random) {
        double sigmoid = Draw.sigmoid(random.nextGaussian());
        return switch (this) {
            case USUAL -> Math.log(sigmoid);
            case WEAK -> Math.log(sigmoid) / 200;
            case RWKV -> -0.6065 * sigmoid;
            case STRONG -> Math.log(sigmoid) * 12;
            case SPIKY -> random.nextDouble() < 0.05 ? -60 : Math.log(sigmoid) / 50;
            case RESET -> random.nextDouble() < 0.03 ? Double.NEGATIVE_INFINITY : Math.log(sigmoid) / 50;
        };
    }
}
