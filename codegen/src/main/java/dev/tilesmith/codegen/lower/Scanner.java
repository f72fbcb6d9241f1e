package dev.tilesmith.codegen.lower;

import dev.tilesmith.codegen.layout.Bits;
import dev.tilesmith.codegen.layout.Layout;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.Value;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Lowers one scan, in any layout. It sums up the groups that the lowest bits of the axis form, scans those sums in the
 * same way, and then walks each group from its prefix. Groups lie within a thread, across a pair of lanes, or across
 * warps.
 */
final class Scanner {
    private final Emitter emit;
    private final Elements elements;
    private final Conversions conversions;
    private final Statement.Scan scan;
    private final Held<List<Operand>> initial;
    private final int stride;

    /** Tiles of tuples. */
    record Result(Held<List<Operand>> exclusive, Held<List<Operand>> total) {}

    Scanner(Emitter emit, Conversions conversions, Statement.Scan scan, List<Held<Operand>> initial) {
        this.emit = emit;
        this.elements = new Elements(emit);
        this.conversions = conversions;
        this.scan = scan;
        this.initial = zip(initial);
        this.stride = scan.elements().getFirst().type().stride(scan.axis());
    }

    /** The inclusive tiles, then the exclusive ones, then the totals. */
    List<Held<Operand>> run(List<Held<Operand>> members) {
        Held<List<Operand>> tile = zip(members);
        Result result = scan(tile, Bits.axis(scan.elements().getFirst().type(), scan.axis()));
        Held<List<Operand>> inclusive =
                Held.of(tile.layout(), index -> join(result.exclusive.at(index), tile.at(index)));
        return Stream.of(inclusive, result.exclusive, result.total)
                .flatMap(tuples -> unzip(tuples).stream())
                .toList();
    }

    private Result scan(Held<List<Operand>> tile, int axisBits) {
        Layout layout = tile.layout();
        if (axisBits == 0 || (stride & layout.registerMask()) != 0) {
            return withinThread(tile, axisBits);
        }
        return layout.lanes().contains(stride) ? acrossLanes(tile, axisBits) : acrossWarps(tile, axisBits);
    }

    private Result withinThread(Held<List<Operand>> tile, int axisBits) {
        int group = run(axisBits & tile.layout().registerMask());
        List<Integer> order = scan.reverse() ? Bits.values(group).reversed() : Bits.values(group);
        Layout groups = tile.layout().without(group);
        Result outer = group == axisBits
                ? null
                : scan(
                        Held.of(
                                groups,
                                index -> order.stream()
                                        .map(offset -> tile.at(Integer.expand(index, ~group) | offset))
                                        .reduce(this::join)
                                        .orElseThrow()),
                        Integer.compress(axisBits, ~group));
        Map<Integer, List<Operand>> exclusive = new HashMap<>();
        Held<List<Operand>> ends = Held.of(groups, index -> {
            List<Operand> running = (outer == null ? initial : outer.exclusive).at(index);
            for (int offset : order) {
                int element = Integer.expand(index, ~group) | offset;
                exclusive.put(element, running);
                running = join(running, tile.at(element));
            }
            return running;
        });
        return new Result(Held.of(tile.layout(), exclusive), outer == null ? ends : outer.total);
    }

    private Result acrossLanes(Held<List<Operand>> tile, int axisBits) {
        int lane = 1 << tile.layout().lanes().indexOf(stride);
        Operand isLow = emit.threadLacks(lane);
        Operand isFirst = scan.reverse() ? emit.apply(Primitive.NOT, isLow) : isLow;
        Held<List<Operand>> partner = tile.map(tuple ->
                tuple.stream().map(x -> elements.shuffle(DType.F32, x, lane)).toList());
        Result outer = scan(
                Held.of(tile.layout().without(stride), pair -> {
                    int index = Integer.expand(pair, ~stride);
                    return select(
                            isFirst, join(tile.at(index), partner.at(index)), join(partner.at(index), tile.at(index)));
                }),
                Integer.compress(axisBits, ~stride));
        return new Result(
                Held.of(tile.layout(), index -> {
                    List<Operand> prefix = outer.exclusive.at(Integer.compress(index, ~stride));
                    return select(isFirst, prefix, join(prefix, partner.at(index)));
                }),
                outer.total);
    }

    /** Every warp scans the sums of all warps, and keeps its own prefix. */
    private Result acrossWarps(Held<List<Operand>> tile, int axisBits) {
        Layout gathered =
                tile.layout().gathering(run(axisBits & Bits.union(tile.layout().warps())));
        Result all = scan(zip(conversions.convertAll(unzip(tile), DType.F32, gathered)), axisBits);
        return new Result(zip(conversions.convertAll(unzip(all.exclusive), DType.F32, tile.layout())), all.total);
    }

    /** The unbroken run of a mask's bits that starts at the axis's lowest. */
    private int run(int mask) {
        return mask & ~(mask + stride);
    }

    private List<Operand> join(List<Operand> earlier, List<Operand> later) {
        Statement.Combiner combiner = scan.combiner();
        Map<Value, Operand> known = new HashMap<>();
        for (int i = 0; i < earlier.size(); i++) {
            known.put(combiner.earlier().get(i), earlier.get(i));
            known.put(combiner.later().get(i), later.get(i));
        }
        Function<List<Value>, List<Operand>> lookUp = values ->
                values.stream().map(v -> Objects.requireNonNull(known.get(v))).toList();
        combiner.body()
                .forEach(define ->
                        known.put(define.result(), elements.evaluate(define, lookUp.apply(define.operands()))));
        return lookUp.apply(combiner.results());
    }

    private List<Operand> select(Operand condition, List<Operand> then, List<Operand> otherwise) {
        return IntStream.range(0, then.size())
                .mapToObj(i -> emit.select(condition, then.get(i), otherwise.get(i)))
                .toList();
    }

    private static Held<List<Operand>> zip(List<Held<Operand>> members) {
        return Held.of(
                members.getFirst().layout(),
                index -> members.stream().map(member -> member.at(index)).toList());
    }

    private static List<Held<Operand>> unzip(Held<List<Operand>> tuples) {
        return IntStream.range(0, tuples.items().getFirst().size())
                .mapToObj(i -> tuples.map(tuple -> tuple.get(i)))
                .toList();
    }
}
