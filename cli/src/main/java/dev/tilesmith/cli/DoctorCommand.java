package dev.tilesmith.cli;

import dev.tilesmith.autotune.CacheException;
import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.codegen.Compiler;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Launch;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceException;
import dev.tilesmith.runtime.Tensors;
import dev.tilesmith.runtime.TuningPolicy;
import dev.tilesmith.runtime.cuda.Driver;
import dev.tilesmith.runtime.cuda.GpuInfo;
import dev.tilesmith.runtime.cuda.Nvrtc;
import dev.tilesmith.samples.Job;
import dev.tilesmith.samples.Pass;
import dev.tilesmith.samples.Problem;
import dev.tilesmith.samples.cases.Case;
import dev.tilesmith.samples.reference.Deviation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

@Command(description = "Checks Java, NVRTC, the driver, each GPU and the cache.")
final class DoctorCommand extends Subcommand {
    private final Table table = new Table("part", "state", "details");
    private final Problem probe = Problem.of(Case.parse("vector-add", "N=5000"), 0);
    private int status = Main.DONE;
    private int gpus;

    @Override
    public Integer call() {
        examine(
                "tilesmith",
                () -> Main.version()
                        + " on Java "
                        + Runtime.version().feature()
                        + " in "
                        + System.getProperty("java.home"));
        examine(
                "cpu",
                () -> addsVectors(Device.cpu())
                        + " on "
                        + Text.count(Runtime.getRuntime().availableProcessors(), "core"));
        examine("nvrtc", this::compiler);
        examine("driver", this::driver);
        for (int i = 0; i < gpus; i++) {
            int ordinal = i;
            examine("cuda:" + i, () -> gpu(ordinal));
        }
        examine("cache", DoctorCommand::cache);
        table.print(out(), "");
        return status;
    }

    private void examine(String part, Supplier<String> test) {
        try {
            table.add(part, "ok", test.get());
        } catch (DeviceException | CacheException | InputException e) {
            table.add(part, "FAILED", String.valueOf(e.getMessage()));
            status = Main.FAILED;
        }
    }

    private String compiler() {
        Pass pass = probe.passes().getFirst();
        Launch launch = pass.program()
                .trace(pass.binding().specialization(), Map.of())
                .launches()
                .getFirst();
        Nvrtc.compile(Compiler.cuda(pass.lower(launch, Target.SM_90)), Target.SM_90.architecture());
        return Nvrtc.version()
                + " in "
                + Nvrtc.folder().map(Path::toString).orElse("the library path")
                + " compiles a kernel";
    }

    private String driver() {
        gpus = Device.gpuCount();
        return gpus == 0
                ? "no driver or no GPU: run uses the CPU, and tune is not available"
                : "CUDA " + Driver.version() + ", " + Text.count(gpus, "GPU");
    }

    private String gpu(int ordinal) {
        Device device = Device.cuda(ordinal);
        GpuInfo gpu = device.gpu().orElseThrow();
        return "%s (%s, %s multiprocessors, %s) %s"
                .formatted(
                        gpu.name(),
                        "sm_" + gpu.capability(),
                        gpu.multiprocessors(),
                        Text.bytes(gpu.memoryBytes()),
                        addsVectors(device));
    }

    private String addsVectors(Device device) {
        try (device;
                Tensors inputs = probe.inputs(device)) {
            device.setTuningPolicy(TuningPolicy.NEVER);
            Job job = probe.job(device, inputs.asMap());
            try (Tensors results = job.run()) {
                if (!job.compare(results, job.expected()).stream().allMatch(Deviation::passes)) {
                    throw new DeviceException("a vector addition gives wrong results");
                }
            }
        }
        return "runs a kernel";
    }

    private static String cache() {
        Path folder = TuningCache.defaultFolder().toAbsolutePath();
        Path existing = Stream.iterate(folder, path -> path != null, Path::getParent)
                .filter(Files::exists)
                .findFirst()
                .orElse(folder);
        if (!Files.isDirectory(existing) || !Files.isWritable(existing)) {
            throw new InputException("cannot write to " + folder + "; set TILESMITH_CACHE to a writable folder");
        }
        TuningCache cache = new TuningCache(folder);
        return folder
                + " holds "
                + Text.count(cache.list().size(), "winner")
                + ", beside "
                + cache.shipped().size()
                + " shipped";
    }
}
