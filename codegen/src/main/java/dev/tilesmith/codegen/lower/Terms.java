package dev.tilesmith.codegen.lower;

import dev.tilesmith.codegen.layout.View;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.ir.Buffer;
import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TileKernel;
import dev.tilesmith.ir.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;

/** F32 tiles as sums of BF16 terms, largest first: the form in which tensor cores take them. */
public final class Terms {
    static final int COUNT = 3;

    private final Emitter emit;
    private final Elements elements;
    private final Map<Operand, List<Operand>> joined = new HashMap<>();

    Terms(Emitter emit) {
        this.emit = emit;
        elements = new Elements(emit);
    }

    /**
     * The F32 shared tiles that only products read. Kept as terms, they are split once as they are stored, rather than
     * by every warp at every read.
     */
    public static Set<Buffer> worthKeeping(TileKernel kernel) {
        Set<Buffer> buffers = new HashSet<>();
        Map<Value, Buffer> origins = new HashMap<>();
        for (Statement statement : Statement.flatten(kernel.body())) {
            List<Value> otherUses = statement.operands();
            if (statement instanceof Statement.Allocate allocate
                    && allocate.buffer().type().element() == DType.F32) {
                buffers.add(allocate.buffer());
            } else if (statement instanceof Statement.Define define) {
                if (define.operation() instanceof Operation.Read(Buffer.Part part)) {
                    origins.put(define.result(), part.buffer());
                } else if (define.operation() instanceof Operation.Mma mma) {
                    otherUses = List.of(mma.accumulator());
                } else if (View.of(define.operation(), define.result().type()).isPresent()) {
                    origins.put(define.result(), origins.get(otherUses.getFirst()));
                    otherUses = List.of();
                }
            }
            otherUses.stream().map(origins::get).forEach(buffers::remove);
        }
        return buffers;
    }

    List<Held<Operand>> split(Held<Operand> tile) {
        if (joined.keySet().containsAll(tile.items())) {
            return IntStream.range(0, COUNT)
                    .mapToObj(i -> tile.map(
                            item -> Objects.requireNonNull(joined.get(item)).get(i)))
                    .toList();
        }
        List<Held<Operand>> terms = new ArrayList<>();
        Held<Operand> rest = tile;
        while (terms.size() < COUNT) {
            Held<Operand> whole = rest;
            Held<Operand> term = elements.round(whole, DType.BF16);
            terms.add(term);
            rest = Held.of(tile.layout(), index -> emit.apply(Primitive.SUB, whole.at(index), widen(term.at(index))));
        }
        return List.copyOf(terms);
    }

    /** The sum of some terms. It costs nothing if it is only split again. */
    Held<Operand> join(List<Held<Operand>> terms) {
        return Held.of(terms.getFirst().layout(), index -> {
            List<Operand> parts = terms.stream().map(term -> term.at(index)).toList();
            Operand sum = parts.reversed().stream()
                    .map(this::widen)
                    .reduce(emit::plus)
                    .orElseThrow();
            joined.put(sum, parts);
            return sum;
        });
    }

    private Operand widen(Operand term) {
        return elements.cast(term, DType.BF16, DType.F32);
    }
}
