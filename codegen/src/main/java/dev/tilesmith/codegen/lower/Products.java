package dev.tilesmith.codegen.lower;

import dev.tilesmith.codegen.layout.Bits;
import dev.tilesmith.codegen.layout.Fragments;
import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.codegen.thread.Operand.Register;
import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.TileType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Lowers matrix products to {@code mma.m16n8k16}. */
final class Products {
    private static final int K = 16;

    private final Emitter emit;
    private final Elements elements;

    Products(Emitter emit) {
        this.emit = emit;
        this.elements = new Elements(emit);
    }

    Held<Operand> multiply(
            Operation.Mma mma, Terms terms, Held<Operand> a, Held<Operand> b, Held<Operand> accumulator) {
        DType type = mma.a().type().element();
        if (type != DType.F32) {
            return accumulate(mma, type, a, b, accumulator);
        }
        // Tensor cores truncate as they add. So the terms go smallest first, apart from the
        // accumulator.
        List<Held<Operand>> left = terms.split(a);
        List<Held<Operand>> right = terms.split(b);
        Held<Operand> zeros = accumulator.map(_ -> Operand.of(0f)), sum = zeros;
        // A small but deep product would be one long chain of instructions that wait for each other.
        boolean apart = zeros.items().size() <= 8 && Fragments.columns(mma.a().type()) > 4 * K;
        for (int order = Terms.COUNT - 1; order >= 0; order--) {
            for (int i = 0; i <= order; i++) {
                Held<Operand> next =
                        accumulate(mma, DType.BF16, left.get(i), right.get(order - i), apart ? zeros : sum);
                sum = apart ? add(sum, next) : next;
            }
        }
        return add(accumulator, sum);
    }

    private Held<Operand> add(Held<Operand> a, Held<Operand> b) {
        return Held.of(b.layout(), index -> emit.plus(a.at(index), b.at(index)));
    }

    private Held<Operand> accumulate(
            Operation.Mma mma, DType type, Held<Operand> a, Held<Operand> b, Held<Operand> start) {
        TileType result = mma.accumulator().type();
        int n = Fragments.columns(result);
        int depth = Fragments.columns(mma.a().type());
        List<Integer> corners = corners(n);
        Map<Integer, Operand> sums = new HashMap<>();
        // K is outermost, so that neighbouring instructions do not wait for each other.
        for (int k = 0; k < depth; k += K) {
            for (int tile : Bits.values(start.layout().registerMask() & ~Bits.union(corners))) {
                int row = Fragments.rowOfA(mma.a().type(), result, tile) + k;
                int column = Fragments.columnOfB(mma.b().type(), result, tile) + k * n;
                List<Register> d = emit.registers(Kind.F32, corners.size());
                emit.add(new Instruction.Mma(
                        d,
                        wordsOfA(a, row, depth),
                        pairs(b, n, column, column + 8 * n),
                        corners.stream()
                                .map(corner -> sums.getOrDefault(tile + corner, start.at(tile + corner)))
                                .toList(),
                        type));
                for (int i = 0; i < corners.size(); i++) {
                    sums.put(tile + corners.get(i), d.get(i));
                }
            }
        }
        return Held.of(start.layout(), sums);
    }

    /** Where a lane's four sums lie in a 16 x 8 piece of a result with so many columns. */
    static List<Integer> corners(int columns) {
        return List.of(0, 1, 8 * columns, 8 * columns + 1);
    }

    /** A lane's share of the 16 x 16 piece of A that starts at an index. */
    List<Operand> wordsOfA(Held<Operand> a, int first, int depth) {
        return pairs(a, 1, first, first + 8 * depth, first + 8, first + 8 * depth + 8);
    }

    private List<Operand> pairs(Held<Operand> tile, int step, int... firsts) {
        return IntStream.of(firsts)
                .mapToObj(first -> elements.pair(tile.at(first), tile.at(first + step)))
                .toList();
    }
}
