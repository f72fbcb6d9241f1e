package dev.tilesmith.runtime;

import dev.tilesmith.autotune.Platform;
import dev.tilesmith.plan.Addressing;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Launch;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** How one kind of device turns launches into work. */
interface Engine {
    /** A new, empty set of kernels. */
    Kernels newKernels();

    /** What a tuning winner is valid for; nothing, on a device that is not tuned. */
    Optional<Platform> platform();

    Timer newTimer(Stream stream);

    /** Builds kernels, on any number of threads, and owns them. */
    interface Kernels extends AutoCloseable {
        /**
         * Builds one launch for tensors of the given alignment.
         *
         * @throws UnfitException if it needs more than the device has
         */
        Kernel build(Launch launch, Map<String, Addressing> addressing);

        /** Frees the kernels, which no queued work may use. */
        @Override
        default void close() {}
    }

    /** A launch that can run with any run-time dimensions. */
    interface Kernel {
        /** Does all that the calls of one shape have in common. {@code blocks} is at least 1. */
        Step bind(Frame frame, long blocks);

        /** Figures such as registers and shared memory, by name. */
        default Map<String, Integer> resources() {
            return Map.of();
        }
    }

    /** A launch that lacks only its addresses and scalars. */
    interface Step {
        void run(Invocation invocation);
    }

    /** Measures work on one stream. */
    interface Timer extends AutoCloseable {
        /** The device's time for {@code work}, which may be run more than once. */
        double millis(Runnable work);

        default Timing repeat(int repeats, Runnable work) {
            if (repeats < 1) {
                throw new InputException("cannot time " + repeats + " repeats: ask for at least 1");
            }
            return new Timing(
                    IntStream.range(0, repeats).mapToObj(_ -> millis(work)).toList());
        }

        @Override
        default void close() {}
    }
}
