package dev.tilesmith.samples.api;

import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.runtime.launcher.Launcher;
import dev.tilesmith.runtime.launcher.SavedForward;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A call of a recurrent operator, which one thread puts together and runs. It owns no tensor.
 *
 * @param <S> the operator's own class, so that settings chain
 * @param <G> its gradients
 */
public abstract class Recurrent<S extends Recurrent<S, G>, G extends Gradients> extends Launcher<S> {
    private final Operator operator;
    private final Function<Results, G> gradients;
    private boolean headFirst;

    protected Recurrent(Operator operator, DeviceTensor first, Function<Results, G> gradients) {
        super(operator, first.device());
        this.operator = operator;
        this.gradients = gradients;
    }

    /** Starts each sequence from its row of {@code h0} instead of zeros. Null takes that back. */
    public final S initialState(@Nullable DeviceTensor h0) {
        return tensor("h0", h0);
    }

    /**
     * Cuts the time axis into sequences at offsets, i32 or i64, that rise from 0 to T. B must then be 1, or the batch
     * axis absent. Null takes that back.
     */
    public final S packed(@Nullable DeviceTensor cuSeqlens) {
        return tensor("cu_seqlens", cuSeqlens);
    }

    /** Says whether {@link Output#ht} is wanted, as it is at first. For short sequences it outweighs the inputs. */
    public final S finalState(boolean wanted) {
        return produce("ht", wanted);
    }

    /** Runs forward and keeps nothing for a backward pass. */
    public final Output forward() {
        Axes axes = axes();
        return new Output(new Results(run(axes.toUsual(inputs())), axes));
    }

    /** Runs forward and keeps what backward needs. The inputs must stay open and unchanged. */
    public final TrainingOutput<G> forwardForTraining() {
        Axes axes = axes();
        SavedForward saved = runAndSave(axes.toUsual(inputs()));
        return new TrainingOutput<>(
                new Results(saved.outputs(), axes),
                given -> gradients.apply(
                        new Results(saved.backward().with(axes.toUsual(given)).run(), axes)));
    }

    protected final S swapTimeAndHeads() {
        headFirst = true;
        return self();
    }

    private Axes axes() {
        return Axes.of(operator, inputs(), headFirst);
    }
}
