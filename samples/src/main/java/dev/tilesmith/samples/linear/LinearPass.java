package dev.tilesmith.samples.linear;

import static dev.tilesmith.ir.DType.F32;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.Flag;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.dsl.Scalar;
import dev.tilesmith.dsl.Sequences;
import dev.tilesmith.dsl.Sequences.Sequence;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.ir.DType;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The inputs that both passes take. */
abstract class LinearPass extends Program {
    /** Values of the tunable PLAN. */
    static final int CHUNKS = 0, SPLIT = 1;

    private static final int MAX_WIDTH = 256;

    final Variant variant;
    final Dim batch = dim("B"), time = dim("T"), heads = dim("H");
    final Dim keyWidth = fixed("K", MAX_WIDTH), valueWidth = fixed("V", 4 * MAX_WIDTH);
    final Sequences sequences = sequences(batch, time);

    /** The steps between the states that forward saves. */
    final Dim checkpointSteps;

    final Tensor q = in("q", batch, time, heads, keyWidth);
    final Tensor k = perStep("k", keyWidth), v = perStep("v", valueWidth);

    /** a and b, or nothing. */
    final List<Tensor> lowRank;

    final List<Tensor> keyGates, valueGates;
    final Tensor h0 = state("h0");
    final Scalar scale = scalar("scale");
    private final @Nullable Flag reverse;

    LinearPass(Variant variant, String pass, String description) {
        super(variant + "." + pass, description);
        this.variant = variant;

        lowRank = variant.isLowRank() ? List.of(perStep("a", keyWidth), perStep("b", keyWidth)) : List.of();
        keyGates = switch (variant) {
            case GLA ->
                List.of(
                        in("g", batch, time, heads).typeOf(q, F32).optional(),
                        perStep("gk", keyWidth).typeOf(q, F32).optional());
            case IPLR -> List.of();
            case DPLR -> List.of(perStep("gk", keyWidth).typeOf(q, F32));
        };
        valueGates = variant == Variant.GLA
                ? List.of(perStep("gv", valueWidth).typeOf(q, F32).optional())
                : List.of();
        checkpointSteps = variant.isLowRank() ? Dim.of(32) : glaCheckpointSteps();
        reverse = variant == Variant.GLA ? flag("reverse") : null;
        sizeClass("heads", sequences.count().times(heads).min(Dim.of(1024)));
        sizeClass("length", sequences.meanLength());
    }

    /**
     * Twice as far apart under a uniform decay, whose chunks are long, or where they would outgrow twice the inputs.
     */
    private Dim glaCheckpointSteps() {
        Dim hasChannelGate =
                keyGates.getLast().presence().max(valueGates.getFirst().presence());
        return Dim.of(SweepShape.LONG)
                .div(hasChannelGate.plus(1))
                .max(Dim.of(32).times(keyWidth.min(valueWidth).ceilDiv(128)));
    }

    final Tensor perStep(String name, Dim width) {
        return in(name, batch, time, heads, width).typeOf(q);
    }

    final Tensor state(String name) {
        return in(name, sequences.count(), heads, keyWidth, valueWidth)
                .typeOf(q, F32)
                .optional();
    }

    /** The shape of a tensor of transposed states, one for every so many steps. */
    final Dim[] snapshots(Dim steps) {
        return new Dim[] {sequences.slots(steps).count(), heads, valueWidth, keyWidth};
    }

    final Side keys() {
        return variant.isLowRank()
                ? new Side(keyWidth, List.of(q, lowRank.getFirst()), List.of(k, lowRank.getLast()), keyGates)
                : new Side(keyWidth, List.of(q), List.of(k), present(keyGates));
    }

    final Side values(List<Tensor> readers, List<Tensor> writers) {
        return new Side(valueWidth, readers, writers, present(valueGates));
    }

    /** The value side with its gates alone. */
    final Side values() {
        return values(List.of(), List.of());
    }

    /** Whether all of the state decays alike, if at all. */
    final boolean decaysUniformly() {
        return !variant.isLowRank() && keys().channelGates() + values().channelGates() == 0;
    }

    final Head head(KernelBuilder p, Tile number, Tile index) {
        Sequence sequence = sequences.get(number);
        return new Head(
                p,
                sequence,
                index,
                reverse != null && reverse.isSet() ? sequence.time().reversed() : sequence.time());
    }

    /** Adds the heads and the sequences to the grid. */
    final Head gridOfHeads(KernelBuilder p) {
        Tile index = p.grid(heads);
        return head(p, p.grid(sequences.count()), index);
    }

    /**
     * The type of the products' operands. With only a few keys, each low-rank step erases much of the state, and the
     * terms of a chunk cancel too far for 16 bits.
     */
    final DType operands() {
        return variant.isLowRank() && keyWidth.size() < 16 ? F32 : q.dtype();
    }

    final Tile scale() {
        return scale.orElse(1 / Math.sqrt(keyWidth.size()));
    }

    @Override
    protected List<Map.Entry<String, Object>> key() {
        Map.Entry<String, Object> bk = Map.entry("BK", keyWidth.paddedSize());
        Map.Entry<String, Object> bv = Map.entry("BV", Math.min(valueWidth.paddedSize(), 64));
        return switch (variant) {
            case GLA ->
                List.of(
                        Map.entry("BK", Math.min(keyWidth.size(), 64)),
                        Map.entry("BV", Math.min(valueWidth.size(), 64)),
                        Map.entry("USE_GK", keyGates.getLast().isPresent()),
                        Map.entry("USE_GV", valueGates.getFirst().isPresent()),
                        Map.entry("USE_G", keyGates.getFirst().isPresent()));
            case IPLR -> List.of(bk, bv);
            case DPLR -> List.of(Map.entry("BT", Chunk.STEPS), bk, bv);
        };
    }

    private static List<Tensor> present(List<Tensor> tensors) {
        return tensors.stream().filter(Tensor::isPresent).toList();
    }
}
