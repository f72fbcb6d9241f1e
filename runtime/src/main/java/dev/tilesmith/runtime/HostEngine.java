package dev.tilesmith.runtime;

import dev.tilesmith.autotune.Platform;
import dev.tilesmith.codegen.Compiler;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.codegen.thread.ThreadKernel;
import dev.tilesmith.runtime.cpu.Interpreter;
import dev.tilesmith.runtime.host.HostCall;
import dev.tilesmith.runtime.host.HostTensor;
import dev.tilesmith.runtime.memory.HostBackend;
import dev.tilesmith.runtime.sim.Simulator;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Runs launches in this process. Its kernels hold nothing that needs to be freed. */
final class HostEngine implements Engine {
    private final Kernels kernels;

    private HostEngine(Kernels kernels) {
        this.kernels = kernels;
    }

    static HostEngine interpreting() {
        return new HostEngine((launch, _) -> (frame, _) -> run -> Interpreter.run(launch, hostCall(frame, run)));
    }

    static HostEngine simulating(Target target) {
        return new HostEngine((launch, addressing) -> {
            ThreadKernel kernel = Compiler.lower(launch, addressing, target);
            UnfitException.checkSharedMemory(kernel.name(), kernel.sharedBytes(), target.sharedBytes());
            return (frame, blocks) -> run -> run.reports().add(Simulator.run(kernel, blocks, hostCall(frame, run)));
        });
    }

    /** Each segment ends where its tensor does, so that a stray access cannot reach a neighbour. */
    private static HostCall hostCall(Frame frame, Invocation invocation) {
        Map<String, HostTensor> tensors = new HashMap<>();
        for (int i = 0; i < frame.slots().size(); i++) {
            DeviceTensor tensor = invocation.tensors().get(i);
            MemorySegment memory = HostBackend.segment(tensor.openAddress(), tensor.spanBytes());
            tensors.put(
                    frame.slots().get(i).name(),
                    new HostTensor(tensor.dtype(), memory, 0, tensor.shape(), tensor.strides()));
        }
        return new HostCall(tensors, frame.dimensions(), invocation.scalars());
    }

    @Override
    public Kernels newKernels() {
        return kernels;
    }

    @Override
    public Optional<Platform> platform() {
        return Optional.empty();
    }

    @Override
    public Timer newTimer(Stream stream) {
        return work -> {
            long start = System.nanoTime();
            work.run();
            return (double) (System.nanoTime() - start) / 1e6;
        };
    }
}
