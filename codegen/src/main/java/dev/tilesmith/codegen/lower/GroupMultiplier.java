package dev.tilesmith.codegen.lower;

import dev.tilesmith.codegen.layout.Bits;
import dev.tilesmith.codegen.layout.Fragments;
import dev.tilesmith.codegen.layout.GroupProducts;
import dev.tilesmith.codegen.layout.GroupProducts.Product;
import dev.tilesmith.codegen.layout.Layout;
import dev.tilesmith.codegen.layout.SharedOperand;
import dev.tilesmith.codegen.lower.SharedMemory.Place;
import dev.tilesmith.codegen.shared.Swizzle;
import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.MatrixSource;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.codegen.thread.Operand.Register;
import dev.tilesmith.ir.Buffer;
import dev.tilesmith.ir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;

/** Lowers one product to {@code wgmma.m64nNk16}. */
final class GroupMultiplier {
    private static final int K = 16;

    /** The bits of the thread's index that count within a warp group. */
    private static final int GROUP_BITS = 7;

    /** A descriptor counts in units of 16 bytes. These are its fields. */
    private static final int UNIT = 16, LEADING_OFFSET = 16, STRIDE_OFFSET = 32;

    private static final long SWIZZLE_128_BYTES = 1L << 62;

    private final Emitter emit;
    private final SharedMemory shared;
    private final Product product;
    private final Function<Buffer.Part, Place> places;
    private final int columns;
    private final int depth;

    GroupMultiplier(Emitter emit, SharedMemory shared, Product product, Function<Buffer.Part, Place> places) {
        this.emit = emit;
        this.shared = shared;
        this.product = product;
        this.places = places;
        columns = Fragments.columns(product.mma().accumulator().type());
        depth = Fragments.columns(product.mma().a().type());
    }

    /**
     * Starts the product.
     *
     * @param operands the accumulator, then A if it comes from registers
     */
    ProductQueue.Started start(Value result, List<Held<Operand>> operands) {
        Held<Operand> start = operands.getFirst();
        boolean adds = !start.items().stream().allMatch(Operand.of(0f)::equals);
        Held<Register> sums = start.map(item -> adds ? emit.snapshot(item) : emit.register(Kind.F32));
        List<Instruction.GroupMma> steps = issue(sums, adds, operands);
        return new ProductQueue.Started(result, product, sums, steps.getFirst().sharedAccesses());
    }

    /** Starts adding the product to a variable, and waits only for earlier products. */
    void accumulate(Held<Register> sums, Runnable meanwhile) {
        issue(sums, true, List.of());
        meanwhile.run();
        emit.add(new Instruction.WaitProducts(1, List.of(), List.of()));
    }

    private List<Instruction.GroupMma> issue(Held<Register> sums, boolean adds, List<Held<Operand>> operands) {
        int registers = sums.layout().registerMask();
        List<Instruction.GroupMma> steps = new ArrayList<>();
        for (int k = 0; k < depth; k += K) {
            for (int first : Bits.values(registers & -(GroupProducts.SIDE * columns))) {
                steps.add(new Instruction.GroupMma(
                        Bits.values(registers & (columns - 1) & -8).stream()
                                .flatMap(column ->
                                        Products.corners(columns).stream().map(c -> column + c))
                                .map(index -> sums.at(first + index))
                                .toList(),
                        adds || k > 0,
                        left(first / columns, k, operands),
                        right(k),
                        product.mma().a().type().element()));
            }
        }
        List<Operand> words = steps.stream()
                .flatMap(s -> s.a() instanceof MatrixSource.Words w ? w.operands().stream() : Stream.of())
                .toList();
        emit.add(new Instruction.FenceProducts(adds ? sums.items() : List.of(), words));
        steps.forEach(emit::add);
        emit.add(new Instruction.CommitProducts());
        return steps;
    }

    private MatrixSource left(int row, int k, List<Held<Operand>> operands) {
        SharedOperand a = product.a();
        return a == null
                ? new MatrixSource.Words(new Products(emit).wordsOfA(operands.get(1), row * depth + k, depth))
                : describe(a, a.index(row, k), a.columnStep() > 1, bit -> a.index(bit / columns, 0));
    }

    private MatrixSource.Descriptor right(int k) {
        SharedOperand b = product.b();
        return describe(b, b.index(k, 0), b.rowStep() > 1, bit -> b.index(0, bit % columns));
    }

    /**
     * The stride offset leads to the buffer's next eight rows. The leading offset leads to its next panel, which only a
     * transposed operand reaches within one instruction.
     *
     * @param first the index in the buffer at which the first warp group starts
     * @param ofGroup how far a bit of the result's index moves that
     */
    private MatrixSource.Descriptor describe(
            SharedOperand operand, int first, boolean transposed, IntUnaryOperator ofGroup) {
        Place place = places.apply(operand.part());
        SharedMemory.Storage storage = place.storage();
        List<Integer> threadBits = new ArrayList<>(product.layout().threadBits());
        threadBits.replaceAll(ofGroup::applyAsInt);
        threadBits.subList(0, GROUP_BITS).replaceAll(_ -> 0);
        boolean crossesPanels = transposed && operand.width() > Swizzle.PANEL;
        long leading = crossesPanels ? storage.byteOffset(Swizzle.PANEL) : UNIT;
        long stride = storage.byteOffset(8 * operand.width());
        return new MatrixSource.Descriptor(
                shared.origin(place, new Layout(storage.type().size(), threadBits)),
                storage.byteOffset(first) / UNIT
                        | (leading / UNIT) << LEADING_OFFSET
                        | (stride / UNIT) << STRIDE_OFFSET
                        | SWIZZLE_128_BYTES,
                transposed);
    }
}
