package dev.tilesmith.runtime;

import dev.tilesmith.autotune.Platform;
import dev.tilesmith.codegen.Compiler;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.codegen.thread.ThreadKernel;
import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Addressing;
import dev.tilesmith.plan.Launch;
import dev.tilesmith.runtime.cuda.CubinCache;
import dev.tilesmith.runtime.cuda.Gpu;
import dev.tilesmith.runtime.cuda.GpuTimer;
import dev.tilesmith.runtime.cuda.LoadedKernel;
import dev.tilesmith.runtime.cuda.Nvrtc;
import java.util.Map;
import java.util.Optional;

/** Compiles launches for a GPU. */
final class CudaEngine implements Engine {
    private final Gpu gpu;
    private final Target target;
    private final CubinCache cubins;
    private final Counters counters;

    CudaEngine(Gpu gpu, CubinCache cubins, Counters counters) {
        this.gpu = gpu;
        this.target = new Target(gpu.info().capability(), gpu.info().sharedBytes());
        this.cubins = cubins;
        this.counters = counters;
    }

    @Override
    public Kernels newKernels() {
        return new Modules();
    }

    @Override
    public Optional<Platform> platform() {
        return Optional.of(new Platform(gpu.info().name(), Nvrtc.version()));
    }

    @Override
    public Timer newTimer(Stream stream) {
        Layout words = Layout.dense(GpuTimer.flushBytes(gpu.info()) / DType.I32.bytes());
        DeviceTensor flush = stream.device().allocate(DType.I32, words, stream);
        GpuTimer timer = new GpuTimer(gpu, stream.handle(), flush.openAddress());
        return new Timer() {
            @Override
            public double millis(Runnable work) {
                return timer.millis(work);
            }

            @Override
            public void close() {
                timer.close();
                flush.close();
            }
        };
    }

    /** Configurations often differ in only one of their kernels; equal ones are built once. */
    private final class Modules implements Kernels {
        private final Memo<String, LoadedKernel> loaded = new Memo<>();

        @Override
        public Kernel build(Launch launch, Map<String, Addressing> addressing) {
            String recipe = Recipes.of(launch, addressing, target);
            return new CudaKernel(loaded.get(recipe, _ -> load(launch, addressing, recipe)), launch.arguments());
        }

        private LoadedKernel load(Launch launch, Map<String, Addressing> addressing, String recipe) {
            Optional<String> lasting = Recipes.COMPILER.map(compiler -> compiler + recipe);
            CubinCache.Kernel kernel = lasting.flatMap(text -> cubins.find(text, target.architecture()))
                    .orElseGet(() -> compile(Compiler.lower(launch, addressing, target), lasting));
            (kernel.cubin().isFromCache() ? counters.cubinHits : counters.compiles).increment();
            return new LoadedKernel(
                    gpu, kernel.cubin(), launch.kernel().name(), kernel.threads(), kernel.sharedBytes());
        }

        private CubinCache.Kernel compile(ThreadKernel kernel, Optional<String> recipe) {
            UnfitException.checkSharedMemory(kernel.name(), kernel.sharedBytes(), target.sharedBytes());
            String source = Compiler.cuda(kernel), architecture = target.architecture();
            var compiled =
                    new CubinCache.Kernel(cubins.compile(source, architecture), kernel.threads(), kernel.sharedBytes());
            recipe.ifPresent(text -> cubins.remember(text, source, architecture, compiled));
            return compiled;
        }

        @Override
        public void close() {
            loaded.values().forEach(LoadedKernel::close);
        }
    }
}
