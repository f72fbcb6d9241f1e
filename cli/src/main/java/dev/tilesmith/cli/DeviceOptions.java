package dev.tilesmith.cli;

import dev.tilesmith.autotune.SweepOptions;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.Statistics;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a command runs, and how long it may tune. */
final class DeviceOptions {
    enum Backend {
        AUTO,
        CUDA,
        CPU,
        SIM
    }

    @Option(
            names = "--backend",
            paramLabel = "auto|cuda|cpu|sim",
            description = "Default: auto, which takes the GPU if there is one, else the CPU.")
    private Backend backend = Backend.AUTO;

    @Option(names = "--gpu", paramLabel = "N", description = "Which GPU, from 0. Default: 0.")
    private @Nullable Integer gpu;

    @Option(
            names = "--budget",
            paramLabel = "SECONDS",
            description =
                    "Starts no further configuration of a sweep after this long. Default: 5 for run, otherwise no limit.")
    private @Nullable Double budget;

    /** The options of a sweep, with {@code seconds} as the budget unless the user gave one. */
    SweepOptions sweep(double seconds) {
        double chosen = budget == null ? seconds : budget;
        if (!(chosen >= 0)) {
            throw new InputException("--budget is " + chosen + " but must be 0 or more seconds");
        }
        return Double.isInfinite(chosen)
                ? SweepOptions.FULL
                : SweepOptions.FULL.withBudget(Duration.ofMillis((long) (chosen * 1000)));
    }

    /** Opens the device for {@code work}, and afterwards says what a GPU compiled and tuned. */
    int use(PrintWriter err, double budgetSeconds, ToIntFunction<Device> work) {
        SweepOptions onMiss = sweep(budgetSeconds);
        try (Device device = open();
                Progress progress = new Progress(err, "tuning")) {
            device.setTuningOnMiss(onMiss.withListener(progress));
            int status = work.applyAsInt(device);
            if (device.kind() == Device.Kind.CUDA && status != Main.WRONG_INPUT) {
                Statistics did = device.statistics();
                err.println("compiled %s and ran %s; read %s and %s from the cache"
                        .formatted(
                                Text.count(did.compiles(), "kernel"),
                                Text.count(did.sweeps(), "sweep"),
                                Text.count(did.cubinHits(), "cubin"),
                                Text.count(did.winnerHits(), "winner")));
            }
            return status;
        }
    }

    /** The device's name, and why it is the CPU if the user did not choose that. */
    String describe(Device device) {
        boolean fellBack = isAuto() && device.kind() == Device.Kind.CPU;
        return device + (fellBack ? " (no GPU found)" : "");
    }

    boolean isAuto() {
        return backend == Backend.AUTO;
    }

    private Device open() {
        if (gpu != null) {
            if (backend == Backend.CPU || backend == Backend.SIM) {
                throw new InputException("--gpu goes with the cuda back end; leave out --gpu or --backend");
            }
            if (gpu < 0) {
                throw new InputException("--gpu is " + gpu + " but GPUs are counted from 0");
            }
            return Device.cuda(gpu);
        }
        return switch (backend) {
            case AUTO -> Device.auto();
            case CUDA -> Device.cuda(0);
            case CPU -> Device.cpu();
            case SIM -> Device.sim();
        };
    }
}
