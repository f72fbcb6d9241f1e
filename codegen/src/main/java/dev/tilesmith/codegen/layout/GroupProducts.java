package dev.tilesmith.codegen.layout;

import dev.tilesmith.codegen.Target;
import dev.tilesmith.ir.Buffer;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TileKernel;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.ir.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the products that groups of four warps compute with {@code wgmma}: the large 16-bit ones whose right operand
 * lies in shared memory already.
 */
public final class GroupProducts {
    /** The rows of one instruction, and the shortest row of a buffer that suits its swizzle. */
    public static final int SIDE = 64;

    static final int GROUP_WARPS = 4;

    private static final int FEWEST_COLUMNS = 16;

    /** The fewest elements of B for each group that repay the fences and the wait. */
    private static final int LEAST_OPERAND = 4096;

    /** A sum in flight cannot spill, so it must leave a thread this many other registers. */
    private static final int SPARE_REGISTERS = 32;

    /**
     * One such product.
     *
     * @param layout the result's
     * @param a null if it comes from registers
     */
    public record Product(
            Operation.Mma mma, Layout layout, @Nullable SharedOperand a, SharedOperand b) {
        /** The parts of shared memory that it reads. */
        public Stream<Buffer.Part> parts() {
            return Stream.concat(Stream.ofNullable(a), Stream.of(b)).map(SharedOperand::part);
        }
    }

    private final TileKernel kernel;
    private final int registers;
    private final List<Statement> all;
    private final Map<Value, Integer> positions = new HashMap<>();
    private final Map<Value, Product> products = new HashMap<>();

    GroupProducts(TileKernel kernel, Target target) {
        this.kernel = kernel;
        registers = RegisterBudget.of(kernel, kernel.hasProducers() ? TileKernel.MOST_ROLES : 1, target)
                .computing();
        all = Statement.flatten(kernel.body());
        for (int position = 0; position < all.size(); position++) {
            if (all.get(position) instanceof Statement.Define define) {
                positions.put(define.result(), position);
                if (target.hasGroupMma() && define.operation() instanceof Operation.Mma mma && suits(mma)) {
                    SharedOperand a = operand(mma.a(), position).orElse(null);
                    operand(mma.b(), position)
                            .filter(b -> b.rowStep() == 1
                                    || groupColumns(define.result().type()) >= SIDE)
                            .map(b -> new Product(mma, layout(define.result().type()), a, b))
                            .ifPresent(product -> products.put(define.result(), product));
                }
            }
        }
    }

    public Optional<Product> of(Value result) {
        return Optional.ofNullable(products.get(result));
    }

    /** Whether any of them reads a buffer. */
    public boolean reads(Buffer buffer) {
        return products.values().stream()
                .flatMap(Product::parts)
                .anyMatch(part -> part.buffer().equals(buffer));
    }

    private boolean suits(Operation.Mma mma) {
        TileType result = mma.accumulator().type();
        int rows = result.shape().get(result.rank() - 2), columns = Fragments.columns(result);
        int threads = 32 * kernel.warps();
        return mma.a().type().element().bytes() == 2
                && result.size() == rows * columns
                && rows >= SIDE
                && kernel.warps() >= GROUP_WARPS
                && Fragments.columns(mma.a().type()) * groupColumns(result) >= LEAST_OPERAND
                && groupColumns(result) >= FEWEST_COLUMNS
                && result.size() / threads + SPARE_REGISTERS <= registers;
    }

    /** The columns of the result that one group has. */
    private int groupColumns(TileType result) {
        return Math.min(Fragments.columns(result), result.size() / SIDE / (kernel.warps() / GROUP_WARPS));
    }

    /** A group's warps take 16 rows each. Groups split the rows, then the columns. */
    private Layout layout(TileType result) {
        int columns = Fragments.columns(result);
        int groupBits = Bits.log2(kernel.warps() / GROUP_WARPS);
        int beyondOneInstruction = (result.size() - 1) & ~((SIDE - 1) * columns + FEWEST_COLUMNS - 1);
        List<Integer> warps = new ArrayList<>(List.of(16 * columns, 32 * columns));
        warps.addAll(Bits.of(Bits.highest(beyondOneInstruction, groupBits)));
        return Fragments.accumulator(result, warps);
    }

    /** Follows an operand back through transposes and reshapes to a read of shared memory. */
    private Optional<SharedOperand> operand(Value matrix, int product) {
        IntUnaryOperator index = IntUnaryOperator.identity();
        Value value = matrix;
        while (positions.containsKey(value)) {
            int position = Objects.requireNonNull(positions.get(value));
            Operation operation = ((Statement.Define) all.get(position)).operation();
            if (operation instanceof Operation.Read(Buffer.Part part) && !mayChange(part.buffer(), position, product)) {
                return SharedOperand.of(part, matrix.type(), index).filter(operand -> operand.width() >= SIDE);
            }
            if (!(operation instanceof Operation.Reshape || operation instanceof Operation.Transpose)) {
                break;
            }
            View view = View.of(operation, value.type()).orElseThrow();
            index = index.andThen(view.index());
            value = view.source();
        }
        return Optional.empty();
    }

    /** A loop that starts between the two counts whole, as its end comes before a later product. */
    private boolean mayChange(Buffer buffer, int read, int product) {
        return Statement.flatten(all.subList(read, product)).stream()
                .anyMatch(s ->
                        s instanceof Statement.Write w && w.target().buffer().equals(buffer));
    }
}
