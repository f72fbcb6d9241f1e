package dev.tilesmith.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilesmith.autotune.Platform;
import dev.tilesmith.autotune.SweepOptions;
import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.runtime.memory.HostBackend;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Tunes without a GPU: the interpreter runs the kernels, and each block takes a millisecond. */
final class HostTuningTest extends TuningContract {
  private final AtomicInteger builds = new AtomicInteger();
  private long mostBlocks;
  private long faultingBlocks;

  private final class ScriptedEngine implements Engine {
    private final Kernels interpreter = HostEngine.interpreting().newKernels();
    private long blocksRun;

    @Override
    public Kernels newKernels() {
      return (launch, addressing) -> {
        builds.incrementAndGet();
        Engine.Kernel kernel = interpreter.build(launch, addressing);
        if (mostBlocks > 0 && launch.kernel().name().startsWith("scale")) {
          long blocks = launch.blocks().evaluate(Map.of("B", 1L, "T", 128L));
          UnfitException.checkSharedMemory("scale", 1000 * (int) blocks, 1000 * (int) mostBlocks);
        }
        return (frame, blocks) ->
            invocation -> {
              if (blocks == faultingBlocks) {
                throw new DeviceException("illegal address in " + launch.kernel().name());
              }
              blocksRun += blocks;
              kernel.bind(frame, blocks).run(invocation);
            };
      };
    }

    @Override
    public Optional<Platform> platform() {
      return Optional.of(new Platform("scripted", "12.9"));
    }

    @Override
    public Timer newTimer(Stream stream) {
      return work -> {
        long before = blocksRun;
        work.run();
        return blocksRun - before;
      };
    }
  }

  @Override
  Device open() {
    return new Device(
        Device.Kind.CPU, "scripted", new HostBackend(), _ -> new ScriptedEngine(), cache);
  }

  @Test
  void theFastestWinsAndServesNewLengthsWithoutBuilding() {
    assertThat(scale(device, 500).plan().configuration()).containsEntry("ROWS", 128);
    int built = builds.get();
    scale(device, 300).run().close();
    assertThat(builds).hasValue(built);
  }

  @Test
  void configurationsThatDoNotFitAreSkippedWithTheReason() {
    mostBlocks = 2;
    device.setTuningPolicy(TuningPolicy.NEVER);
    assertThat(scale(device, 128).plan().configuration()).containsEntry("ROWS", 64);
    assertThat(scale(device, 128).buildAll().getFirst().misfit()).isPresent();
    assertThat(scale(device, 128).sweep(SweepOptions.FULL).trials().getFirst().reason())
        .contains("needs 4000 bytes of shared memory, and the limit is 2000");
  }

  @Test
  void aFaultNamesKernelAndConfigurationAndLeavesNothingBehind() {
    faultingBlocks = 2;
    Call call = scale(device, 128);
    long used = device.memory().usedBytes();
    assertThatThrownBy(call::run).hasMessageContainingAll("scale_kernel", "ROWS=64");
    assertThat(new TuningCache(cache).list()).isEmpty();
    assertThat(device.memory().usedBytes()).isEqualTo(used);
  }

  @Test
  void alignmentAndOptionsEnterTheShapeClass() {
    DeviceTensor x = Programs.ramp(device, 1, 3, 10).slice(2, 0, 8);
    device.call(scale).with("x", x).flag("negate", true).plan();
    assertThat(new TuningCache(cache).list().getFirst().key())
        .hasToString("scale {D=8} {x=f32, y=f32} [D=8 negate x:align8 length<=4]");
  }

  @Test
  void theEnvironmentsPolicyIsReadAsPeopleTypeIt() {
    assertThat(TuningPolicy.parse(" Never\r")).isEqualTo(TuningPolicy.NEVER);
    assertThat(TuningPolicy.parse(null)).isEqualTo(TuningPolicy.MISS);
    assertThatThrownBy(() -> TuningPolicy.parse("0")).hasMessageContaining("miss, never or fail");
  }
}
