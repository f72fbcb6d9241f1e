package dev.tilesmith.codegen.lower;

import dev.tilesmith.codegen.layout.GroupProducts.Product;
import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.codegen.thread.SharedAccess;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * The {@code wgmma} products that have started. They finish in order, and each is waited for only when a statement
 * needs it, so that whatever the author puts in between runs meanwhile.
 */
final class ProductQueue {
    private final Emitter emit;
    private final BiConsumer<Value, Held<Operand>> finished;
    private final List<Started> started = new ArrayList<>();

    /** A product in flight, with the registers that it writes and the shared memory that it reads. */
    record Started(Value result, Product product, Held<Operand.Register> sums, List<SharedAccess> reads) {
        boolean holdsUp(Statement statement) {
            return switch (statement) {
                // Across control flow, ptxas would serialise all products of the kernel.
                case Statement.Loop _, Statement.Branch _ -> true;
                case Statement.Write write
                when product.parts()
                        .anyMatch(part -> part.buffer().equals(write.target().buffer())) -> true;
                default -> statement.operands().contains(result);
            };
        }
    }

    /** Hands each result to {@code finished} once it may be used. */
    ProductQueue(Emitter emit, BiConsumer<Value, Held<Operand>> finished) {
        this.emit = emit;
        this.finished = finished;
    }

    void add(Started product) {
        started.add(product);
    }

    /** Waits for what has to finish before a statement. */
    void clearFor(Statement statement) {
        int count = started.size();
        while (count > 0 && !started.get(count - 1).holdsUp(statement)) {
            count--;
        }
        finish(count);
    }

    void clear() {
        finish(started.size());
    }

    private void finish(int count) {
        if (count == 0) {
            return;
        }
        List<Started> done = List.copyOf(started.subList(0, count));
        started.subList(0, count).clear();
        emit.add(new Instruction.WaitProducts(
                started.size(),
                done.stream().flatMap(product -> product.sums.items().stream()).toList(),
                done.stream().flatMap(product -> product.reads.stream()).toList()));
        done.forEach(product -> finished.accept(product.result, product.sums.map(Operand.class::cast)));
    }
}
