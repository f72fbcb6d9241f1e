package dev.tilesmith.runtime;

import dev.tilesmith.autotune.Platform;
import dev.tilesmith.codegen.Compiler;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.codegen.thread.ThreadKernel;
import java.util.Optional;

/** Runs launches in this process. Its kernels hold nothing that needs to be freed. */
final class HostEngine implements Engine {
  private final Kernels kernels;

  private HostEngine(Kernels kernels) {
    this.kernels = kernels;
  }

  static HostEngine interpreting() {
    return new HostEngine(
        (launch, _) ->
            (frame, _) ->
                _ -> {
                  throw new DeviceException("the interpreter is not connected yet");
                });
  }

  static HostEngine simulating(Target target) {
    return new HostEngine(
        (launch, addressing) -> {
          ThreadKernel kernel = Compiler.lower(launch, addressing, target);
          UnfitException.checkSharedMemory(
              kernel.name(), kernel.sharedBytes(), target.sharedBytes());
          return (frame, blocks) ->
              _ -> {
                throw new DeviceException("the simulator is not connected yet");
              };
        });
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
