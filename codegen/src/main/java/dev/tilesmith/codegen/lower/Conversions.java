package dev.tilesmith.codegen.lower;

import dev.tilesmith.codegen.layout.Bits;
import dev.tilesmith.codegen.layout.Layout;
import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.codegen.thread.SharedAccess;
import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.plan.Addressing;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.function.Supplier;

/** Moves a tile into another layout by the cheapest means: selects, {@code movmatrix}, shared memory. */
final class Conversions {
    /** An exchange within a warp needs no block barrier, so it can afford more pieces. */
    private static final int WARP_SCRATCH_BYTES = 1024;

    private static final int BLOCK_SCRATCH_BYTES = 16384;

    private final Emitter emit;
    private final Elements elements;
    private final SharedMemory shared;

    Conversions(Emitter emit, SharedMemory shared) {
        this.emit = emit;
        this.elements = new Elements(emit);
        this.shared = shared;
    }

    Held<Operand> convert(Held<Operand> tile, DType type, Layout wanted) {
        return start(tile, type, wanted).get();
    }

    /** Converts several tiles behind one barrier. */
    List<Held<Operand>> convertAll(List<Held<Operand>> tiles, DType type, Layout wanted) {
        List<Supplier<Held<Operand>>> started =
                tiles.stream().map(tile -> start(tile, type, wanted)).toList();
        return started.stream().map(Supplier::get).toList();
    }

    /** Emits all up to the read from shared memory, and returns the rest. */
    private Supplier<Held<Operand>> start(Held<Operand> tile, DType type, Layout wanted) {
        Held<Operand> narrowed = dropCopies(tile, wanted);
        if (narrowed.layout().matches(wanted)) {
            return () -> new Held<>(wanted, narrowed.items());
        }
        if (type == DType.BOOL) {
            Held<Operand> numbers = tile.map(truth -> emit.select(truth, Operand.of(1), Operand.of(0)));
            return () ->
                    convert(numbers, DType.I32, wanted).map(number -> emit.apply(Primitive.EQ, number, Operand.of(1)));
        }
        if (type.bytes() == 2 && isTransposed(narrowed.layout(), wanted)) {
            return () -> transposeMatrices(narrowed, type, wanted);
        }
        return throughSharedMemory(narrowed, type, wanted);
    }

    /** A large tile goes piece by piece, along bits that count registers on both sides. */
    private Supplier<Held<Operand>> throughSharedMemory(Held<Operand> tile, DType type, Layout wanted) {
        Layout from = tile.layout();
        int room = from.warps().equals(wanted.warps())
                ? WARP_SCRATCH_BYTES << from.warps().size()
                : BLOCK_SCRATCH_BYTES;
        int common = from.registerMask()
                & wanted.registerMask()
                & ~(from.pair() | wanted.pair())
                & -(Addressing.MAX_BYTES / type.bytes());
        int pieceBits = Bits.highest(common, Bits.log2(Math.max(1, wanted.size() * type.bytes() / room)));
        Layout source = from.without(pieceBits);
        SharedMemory.Place scratch = new SharedMemory.Place(
                shared.allocate("exchange", new TileType(type, List.of(source.size()))), Operand.of(0));
        IntConsumer write = piece -> shared.write(
                scratch,
                Held.of(source, index -> tile.at(Integer.expand(index, ~pieceBits) | piece)),
                SharedAccess.Mode.WRITE);
        write.accept(0);
        return () -> {
            List<Held<Operand>> pieces = new ArrayList<>();
            for (int piece : Bits.values(pieceBits)) {
                if (piece != 0) {
                    write.accept(piece);
                }
                pieces.add(shared.read(scratch, wanted.without(pieceBits)));
            }
            return Held.of(
                    wanted,
                    index -> pieces.get(Integer.compress(index, pieceBits)).at(Integer.compress(index, ~pieceBits)));
        };
    }

    /** Where threads hold copies of what they should share out, each just picks its own registers. */
    private Held<Operand> dropCopies(Held<Operand> tile, Layout wanted) {
        for (int i = 0; i < wanted.threadBits().size(); i++) {
            int bit = wanted.threadBits().get(i);
            if (tile.layout().threadBits().get(i) == 0 && (bit & tile.layout().registerMask()) != 0) {
                List<Integer> threadBits = new ArrayList<>(tile.layout().threadBits());
                threadBits.set(i, bit);
                Operand low = emit.threadLacks(1 << i);
                Layout next = new Layout(wanted.size(), threadBits);
                return dropCopies(
                        Held.of(next, index -> emit.select(low, tile.at(index), tile.at(index | bit))), wanted);
            }
        }
        return tile;
    }

    /** Whether the two differ by a transpose of each 8 x 8 matrix of a fragment. */
    private static boolean isTransposed(Layout from, Layout to) {
        List<Integer> a = from.lanes();
        List<Integer> b = to.lanes();
        return from.warps().equals(to.warps())
                && a.subList(0, 2).equals(b.subList(3, 5))
                && b.subList(0, 2).equals(a.subList(3, 5))
                && (b.get(2) & from.registerMask()) != 0
                && (a.get(2) & to.registerMask()) != 0;
    }

    private Held<Operand> transposeMatrices(Held<Operand> tile, DType type, Layout wanted) {
        int oldPair = wanted.lanes().get(2);
        int newPair = tile.layout().lanes().get(2);
        return Held.of(wanted, index -> {
            int first = index & ~newPair;
            Operand word = elements.pair(tile.at(first), tile.at(first | oldPair));
            Operand moved = emit.once(
                    List.of("movmatrix", word), Kind.I32, result -> new Instruction.TransposeMatrix(result, word));
            return elements.unpack(type, List.of(moved), index == first ? 0 : 1);
        });
    }
}
