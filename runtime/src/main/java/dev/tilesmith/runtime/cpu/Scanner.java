package dev.tilesmith.runtime.cpu;

import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.ir.Value;
import dev.tilesmith.runtime.host.Slot;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;

/** A scan, taken one position at a time. The combiner runs on whole slices across the axis. */
final class Scanner implements Runnable {
    /** The slots of one member of the tuple. {@code total} holds all that has been joined so far. */
    private record Member(
            Slot elements,
            Slot initial,
            Slot inclusive,
            Slot exclusive,
            Slot total,
            Slot earlier,
            Slot later,
            Slot joined) {}

    private final List<Member> members;
    private final List<Runnable> combiner;
    private final Walk slice;
    private final int length;
    private final int stride;
    private final boolean reverse;

    /**
     * Binds a scan.
     *
     * @param known finds a value's slot
     * @param fresh gives a value a slot
     * @param step makes the step that defines a value
     */
    Scanner(
            Statement.Scan scan,
            Function<Value, Slot> known,
            Function<Value, Slot> fresh,
            BiFunction<Value, Operation, Runnable> step) {
        TileType type = scan.elements().getFirst().type();
        TileType across = type.with(scan.axis(), 1);
        slice = Walk.within(type, across.shape());
        length = type.shape().get(scan.axis());
        stride = type.stride(scan.axis());
        reverse = scan.reverse();

        Function<Value, Slot> widened = fresh.compose(value -> widen(value, across));
        List<Slot> earlier = scan.combiner().earlier().stream().map(widened).toList();
        List<Slot> later = scan.combiner().later().stream().map(widened).toList();
        combiner = scan.combiner().body().stream()
                .map(define -> step.apply(widen(define.result(), across), define.operation()))
                .toList();
        members = IntStream.range(0, earlier.size())
                .mapToObj(i -> new Member(
                        known.apply(scan.elements().get(i)),
                        known.apply(scan.initial().get(i)),
                        fresh.apply(scan.inclusive().get(i)),
                        fresh.apply(scan.exclusive().get(i)),
                        fresh.apply(scan.total().get(i)),
                        earlier.get(i),
                        later.get(i),
                        known.apply(scan.combiner().results().get(i))))
                .toList();
    }

    @Override
    public void run() {
        members.forEach(member -> member.initial.copyTo(member.total));
        for (int taken = 0; taken < length; taken++) {
            int base = (reverse ? length - 1 - taken : taken) * stride;
            for (Member member : members) {
                member.total.copyTo(member.earlier);
                slice.gather(member.elements, base, member.later);
                slice.scatter(member.total, member.exclusive, base);
            }
            combiner.forEach(Runnable::run);
            for (Member member : members) {
                member.joined.copyTo(member.total);
                slice.scatter(member.total, member.inclusive, base);
            }
        }
    }

    private static Value widen(Value scalar, TileType across) {
        return new Value(scalar.id(), across.with(scalar.type().element()));
    }
}
