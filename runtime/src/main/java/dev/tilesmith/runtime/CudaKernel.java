package dev.tilesmith.runtime;

import dev.tilesmith.plan.Argument;
import dev.tilesmith.plan.Expr;
import dev.tilesmith.runtime.cuda.LoadedKernel;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Packs a launch's arguments into the struct that its kernel takes. */
record CudaKernel(LoadedKernel kernel, List<Argument> arguments) implements Engine.Kernel {
    private record AddressSlot(int slot, int tensor) {}

    private record ScalarSlot(int slot, String name) {}

    /** Strides and sizes are packed once; a run fills in only addresses and scalars. */
    @Override
    public Engine.Step bind(Frame frame, long blocks) {
        long[] template = new long[arguments.size()];
        List<AddressSlot> addresses = new ArrayList<>();
        List<ScalarSlot> scalars = new ArrayList<>();
        for (int slot = 0; slot < template.length; slot++) {
            switch (arguments.get(slot)) {
                case Argument.Address(String tensor) -> addresses.add(new AddressSlot(slot, frame.indexOf(tensor)));
                case Argument.Scalar(String name) -> scalars.add(new ScalarSlot(slot, name));
                case Argument.Size(Expr size) -> template[slot] = size.evaluate(frame.dimensions());
                case Argument.Stride(String tensor, int axis) ->
                    template[slot] =
                            frame.slots().get(frame.indexOf(tensor)).layout().stride(axis);
            }
        }
        return run -> {
            long[] slots = template.clone();
            for (AddressSlot address : addresses) {
                slots[address.slot()] = run.tensors().get(address.tensor()).openAddress();
            }
            for (ScalarSlot scalar : scalars) {
                float value = Objects.requireNonNull(run.scalars().get(scalar.name()));
                slots[scalar.slot()] = Integer.toUnsignedLong(Float.floatToRawIntBits(value));
            }
            kernel.launch(blocks, slots, run.stream().handle());
        };
    }

    @Override
    public Map<String, Integer> resources() {
        Map<String, Integer> figures = new LinkedHashMap<>();
        figures.put("registers", kernel.resources().registers());
        figures.put("spillBytes", kernel.resources().spillBytes());
        figures.put("sharedBytes", kernel.sharedBytes());
        return figures;
    }
}
