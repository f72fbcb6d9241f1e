package dev.tilesmith.codegen.lower;

import dev.tilesmith.codegen.layout.Bits;
import dev.tilesmith.codegen.layout.Layout;
import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Primitive;
import java.util.List;

/** Reduces within registers, then across lanes by shuffles, then across warps through shared memory. */
final class Reductions {
    private final Emitter emit;
    private final Elements elements;
    private final Conversions conversions;

    Reductions(Emitter emit, Conversions conversions) {
        this.emit = emit;
        this.elements = new Elements(emit);
        this.conversions = conversions;
    }

    /** Reduces over some bits of the index. All threads that took part hold the result. */
    Held<Operand> reduce(Held<Operand> tile, DType type, int bits, Primitive function) {
        if (function == Primitive.OR) {
            Operand.Register any = emit.register(Kind.PREDICATE);
            emit.add(new Instruction.Vote(any, fold(tile.items(), function)));
            return new Held<>(tile.layout().without(bits), List.of(any));
        }
        Layout layout = tile.layout();
        int withinWarp = bits & ~Bits.union(layout.warps());
        List<Integer> own = Bits.values(bits & layout.registerMask());
        Held<Operand> partial = Held.of(layout.without(withinWarp), index -> {
            int first = Integer.expand(index, ~withinWarp);
            Operand result =
                    fold(own.stream().map(offset -> tile.at(first | offset)).toList(), function);
            for (int lane = 0; lane < Layout.LANE_BITS; lane++) {
                if ((layout.lanes().get(lane) & bits) != 0) {
                    result = emit.apply(function, result, elements.shuffle(type, result, 1 << lane));
                }
            }
            return result;
        });
        int acrossWarps = Integer.compress(bits, ~withinWarp);
        return acrossWarps == 0
                ? partial
                : reduce(
                        conversions.convert(partial, type, partial.layout().gathering(acrossWarps)),
                        type,
                        acrossWarps,
                        function);
    }

    /** Short chains, which fuse with the products that feed them, joined as a tree. */
    private Operand fold(List<Operand> items, Primitive function) {
        int count = items.size();
        return count <= 8
                ? items.stream().reduce((a, b) -> emit.apply(function, a, b)).orElseThrow()
                : emit.apply(
                        function,
                        fold(items.subList(0, count / 2), function),
                        fold(items.subList(count / 2, count), function));
    }
}
