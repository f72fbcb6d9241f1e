package dev.tilesmith.samples.api;

import dev.tilesmith.runtime.Call;
import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.runtime.Stream;
import dev.tilesmith.runtime.Tensors;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A call of a recurrent operator, which one thread puts together and runs. It owns no tensor.
 *
 * @param <S> the operator's own class, so that settings chain
 * @param <G> its gradients
 */
public abstract class Recurrent<S extends Recurrent<S, G>, G extends Gradients> {
  private final Operator operator;
  private final Function<Results, G> gradients;
  private final Map<String, DeviceTensor> tensors = new LinkedHashMap<>();
  private final Map<String, Float> scalars = new HashMap<>();
  private final Set<String> flags = new HashSet<>();
  private boolean headFirst;
  private Stream stream;

  protected Recurrent(Operator operator, DeviceTensor first, Function<Results, G> gradients) {
    this.operator = operator;
    this.gradients = gradients;
    stream = first.device().defaultStream();
  }

  /** Starts each sequence from its row of {@code h0} instead of zeros. Null takes that back. */
  public final S initialState(@Nullable DeviceTensor h0) {
    return tensor("h0", h0);
  }

  /**
   * Cuts the time axis into sequences at offsets, i32 or i64, that rise from 0 to T. B must then be
   * 1, or the batch axis absent. Null takes that back.
   */
  public final S packed(@Nullable DeviceTensor cuSeqlens) {
    return tensor("cu_seqlens", cuSeqlens);
  }

  /** Queues both passes on this stream instead of the device's default one. */
  public final S on(Stream chosen) {
    stream = chosen;
    return self();
  }

  /** Runs forward and keeps nothing for a backward pass. */
  public final Output forward() {
    Axes axes = axes();
    return new Output(new Results(call(axes).run(), axes));
  }

  /** Runs forward and keeps what backward needs. The inputs must stay open and unchanged. */
  public final TrainingOutput<G> forwardForTraining() {
    Axes axes = axes();
    Call call = call(axes).save();
    Map<String, Float> options = Map.copyOf(scalars);
    Set<String> switches = Set.copyOf(flags);
    Tensors outputs = call.run();
    return new TrainingOutput<>(
        new Results(outputs, axes),
        given -> {
          Call backward =
              operator.backwardCall(call, outputs, axes.toUsual(given), options, switches);
          return gradients.apply(new Results(backward.run(), axes));
        });
  }

  protected abstract S self();

  protected final S tensor(String name, @Nullable DeviceTensor tensor) {
    tensors.compute(name, (_, _) -> tensor);
    return self();
  }

  protected final S scalar(String name, float value) {
    scalars.put(name, value);
    return self();
  }

  protected final S flag(String name) {
    flags.add(name);
    return self();
  }

  protected final S swapTimeAndHeads() {
    headFirst = true;
    return self();
  }

  private Axes axes() {
    return Axes.of(operator, tensors, headFirst);
  }

  private Call call(Axes axes) {
    return operator.forwardCall(stream.device(), axes.toUsual(tensors), scalars, flags).on(stream);
  }
}
