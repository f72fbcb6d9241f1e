package dev.tilesmith.runtime;

import dev.tilesmith.plan.Argument;
import dev.tilesmith.plan.Expr;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.plan.Launch;
import dev.tilesmith.plan.Plan;
import dev.tilesmith.plan.TensorSpec.Role;
import dev.tilesmith.runtime.Frame.Slot;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A built plan with its grids and arguments worked out for one shape, ready to run many times. */
final class BoundPlan {
    /** All ones is a NaN in every floating-point type, so what is never written stands out. */
    static final byte POISON = -1;

    /** Decides how a launch is queued. */
    @FunctionalInterface
    interface Launcher {
        Launcher ONCE = (_, step, invocation) -> step.run(invocation);

        void launch(String kernel, Engine.Step step, Invocation invocation);
    }

    private record NamedStep(String kernel, Engine.Step step) {}

    private final Plan plan;
    private final Frame frame;
    private final List<NamedStep> steps = new ArrayList<>();

    /** {@code kernels} has one for each launch of the plan. */
    BoundPlan(Plan plan, List<Engine.Kernel> kernels, Frame callFrame) {
        this.plan = plan;
        frame = callFrame.with(plan.workspaces());
        for (int i = 0; i < kernels.size(); i++) {
            Launch launch = plan.launches().get(i);
            long blocks = size(launch.blocks(), launch);
            if (blocks > 0) {
                for (Argument argument : launch.arguments()) {
                    if (argument instanceof Argument.Size(Expr value)) {
                        size(value, launch);
                    }
                }
                steps.add(new NamedStep(launch.kernel().name(), kernels.get(i).bind(frame, blocks)));
            }
        }
    }

    /** Builds the kernels of a plan for the types and alignment of a frame. */
    static List<Engine.Kernel> build(Plan plan, Frame frame, Engine.Kernels kernels) {
        var addressing = frame.with(plan.workspaces()).addressing();
        return Parallel.map(plan.launches(), launch -> kernels.build(launch, addressing));
    }

    private long size(Expr size, Launch launch) {
        long value = size.evaluate(frame.dimensions());
        if (value > Integer.MAX_VALUE) {
            throw new InputException("kernel %s needs %s = %s, over the limit of %s; split the input"
                    .formatted(launch.kernel().name(), size, value, Integer.MAX_VALUE));
        }
        return value;
    }

    Plan plan() {
        return plan;
    }

    long workspaceBytes() {
        return frame.slots().stream()
                .filter(slot -> slot.spec().role() == Role.WORKSPACE)
                .mapToLong(slot -> slot.layout().elements() * slot.dtype().bytes())
                .sum();
    }

    /**
     * Queues the launches, with new memory for each tensor that {@code given} lacks.
     *
     * @param fill a byte to set all new memory to
     * @return the outputs, which the caller must close
     */
    Tensors run(Call call, Map<String, DeviceTensor> given, @Nullable Byte fill, Launcher launcher) {
        Stream stream = call.stream();
        List<DeviceTensor> tensors = new ArrayList<>(frame.slots().size());
        Tensors outputs = new Tensors();
        try (Tensors workspaces = new Tensors()) {
            for (Slot slot : frame.slots()) {
                DeviceTensor tensor = given.get(slot.name());
                if (tensor == null) {
                    tensor = stream.device().allocate(slot.dtype(), slot.layout(), stream);
                    (slot.spec().role() == Role.WORKSPACE ? workspaces : outputs).add(slot.name(), tensor);
                    if (fill != null) {
                        tensor.fillSpan(fill, stream);
                    }
                } else if (slot.isWritten()) {
                    tensor.storage().beforeWrite(stream);
                    outputs.lend(slot.name(), tensor);
                } else {
                    tensor.storage().block().beforeRead(stream);
                }
                tensors.add(tensor);
            }
            var invocation = new Invocation(tensors, call.scalars(), stream, call.freshReports());
            for (NamedStep named : steps) {
                launcher.launch(named.kernel(), named.step(), invocation);
            }
            Recording recording = Recording.of(stream.device());
            if (recording != null) {
                record(invocation, recording);
            }
            return outputs;
        } catch (RuntimeException | Error e) {
            outputs.close();
            throw e;
        }
    }

    private void record(Invocation invocation, Recording recording) {
        List<DeviceTensor> kept = new ArrayList<>();
        for (Slot slot : frame.slots()) {
            kept.add(recording.use(invocation.tensors().get(kept.size()), slot.isWritten()));
        }
        Map<String, Float> scalars = Map.copyOf(invocation.scalars());
        for (NamedStep named : steps) {
            recording.add(on -> named.step().run(new Invocation(kept, scalars, on, new ArrayList<>())));
        }
    }
}
