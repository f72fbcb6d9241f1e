package dev.tilesmith.cli;

import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.Timing;
import dev.tilesmith.samples.Job;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/**
 * What the benchmark finds for one case.
 *
 * @param configurations by program
 * @param workspaceBytes the largest workspace of a pass
 * @param peakBytes the most device memory in use beyond the inputs, results included
 * @param kernels the time of each kernel on its own, if that was asked for
 */
record Measurement(
        double ms,
        Map<String, Map<String, Integer>> configurations,
        long workspaceBytes,
        long peakBytes,
        Map<String, Timing> kernels) {

    static Measurement of(Job job, ConfigOption config, int repeats, boolean perKernel) {
        Map<String, Map<String, Integer>> configurations = new LinkedHashMap<>();
        Map<String, Timing> kernels = new LinkedHashMap<>();
        AtomicLong workspace = new AtomicLong();
        job.run((program, call) -> {
                    config.apply(job.sample(), program, call);
                    configurations.put(program.signature().name(), call.plan().configuration());
                    workspace.accumulateAndGet(call.workspaceBytes(), Math::max);
                    if (perKernel) {
                        kernels.putAll(call.timeLaunches(repeats));
                    }
                    return call.run();
                })
                .close();

        Runnable once = () -> job.run((program, call) ->
                        config.apply(job.sample(), program, call).run())
                .close();
        Device device = job.device();
        device.resetPeakMemory();
        once.run();
        long peak = device.memory().peakBytes() - device.memory().usedBytes();
        return new Measurement(device.time(repeats, once).mean(), configurations, workspace.get(), peak, kernels);
    }
}
