package dev.tilesmith.codegen.lower;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.Opcode;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.codegen.thread.Operand.Immediate;
import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.Value;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Single elements: their constants, their casts, and their packing into the words that memory moves. */
final class Elements {
    private static final Operand NOTHING = Operand.of(0f);

    private final Emitter emit;

    Elements(Emitter emit) {
        this.emit = emit;
    }

    /** A constant, from the bits that the tile IR holds. */
    private static Operand constant(DType type, long bits) {
        return type.bytes() == 2
                ? Operand.of(type.encode(Float.intBitsToFloat((int) bits)))
                : new Immediate(bits, Kind.of(type));
    }

    static int wordCount(int bytes) {
        return Math.ceilDiv(bytes, Integer.BYTES);
    }

    /** One element of a constant, an element-wise function or a cast. */
    Operand evaluate(Statement.Define define, List<Operand> operands) {
        DType type = define.result().type().element();
        return switch (define.operation()) {
            case Operation.Constant(long bits) -> constant(type, bits);
            case Operation.Apply apply -> emit.apply(apply.function(), operands.toArray(Operand[]::new));
            case Operation.Cast(Value source) ->
                cast(operands.getFirst(), source.type().element(), type);
            default -> throw new IllegalArgumentException(define + " is not element-wise");
        };
    }

    Operand cast(Operand element, DType from, DType to) {
        if (to.bytes() == 2) {
            return round(to, element, NOTHING);
        }
        return switch (from) {
            case BF16 -> emit.compute(Opcode.BITCAST, Kind.F32, emit.shift(element, 16));
            case F16 -> emit.compute(Opcode.UNPACK_F16, Kind.F32, element);
            default -> emit.convert(element, Kind.of(to));
        };
    }

    /** Rounds a tile to 16 bits, two elements at a time, paired as its user will most likely want. */
    Held<Operand> round(Held<Operand> tile, DType type) {
        int pair = tile.layout().pair();
        return Held.of(
                tile.layout(),
                index -> unpack(
                        type,
                        List.of(round(type, tile.at(index & ~pair), tile.at(index | pair))),
                        (index & pair) == 0 ? 0 : 1));
    }

    private Operand round(DType type, Operand low, Operand high) {
        return emit.compute(type == DType.BF16 ? Opcode.PACK_BF16 : Opcode.PACK_F16, Kind.I32, low, high);
    }

    List<Operand> pack(DType type, List<Operand> elements) {
        if (type.bytes() == 2 && elements.size() > 1) {
            return IntStream.range(0, elements.size() / 2)
                    .mapToObj(i -> pair(elements.get(2 * i), elements.get(2 * i + 1)))
                    .toList();
        }
        return elements.stream()
                .flatMap(element -> switch (type) {
                    case F32 -> Stream.of(emit.compute(Opcode.BITCAST, Kind.I32, element));
                    case I64 ->
                        Stream.of(emit.convert(element, Kind.I32), emit.convert(emit.shift(element, -32), Kind.I32));
                    default -> Stream.of(element);
                })
                .toList();
    }

    /** The element at a position within some words. */
    Operand unpack(DType type, List<? extends Operand> words, int position) {
        return switch (type) {
            case BF16, F16 -> emit.shift(words.get(position / 2), -16 * (position % 2));
            case F32 -> emit.compute(Opcode.BITCAST, Kind.F32, words.get(position));
            case I64 ->
                emit.apply(
                        Primitive.OR,
                        emit.and(emit.convert(words.get(2 * position), Kind.I64), new Immediate(0xffffffffL, Kind.I64)),
                        emit.shift(emit.convert(words.get(2 * position + 1), Kind.I64), 32));
            case I32, BOOL -> words.get(position);
        };
    }

    /** Two 16-bit elements as a word. If both were just rounded, one instruction rounds and packs. */
    Operand pair(Operand low, Operand high) {
        Optional<Rounding> a = rounding(low);
        Optional<Rounding> b = rounding(high);
        if (a.isPresent() && b.isPresent()) {
            return emit.compute(a.get().opcode(), Kind.I32, a.get().exact, b.get().exact);
        }
        Optional<List<Operand>> keptLow = masking(low), keptHigh = masking(high);
        if (keptLow.isPresent() && keptHigh.isPresent()) {
            // Both are masked at once, by a word that other tiles under the same mask share.
            Operand all = Operand.of(0xffff), none = Operand.of(0);
            Operand mask = emit.compute(
                    Opcode.PACK,
                    Kind.I32,
                    emit.select(keptLow.get().getFirst(), all, none),
                    emit.select(keptHigh.get().getFirst(), all, none));
            return emit.and(pair(keptLow.get().get(1), keptHigh.get().get(1)), mask);
        }
        return emit.compute(Opcode.PACK, Kind.I32, low, high);
    }

    private Optional<List<Operand>> masking(Operand element) {
        return emit.selection(element)
                .filter(s -> s.get(1) instanceof Operand.Register && s.getLast().equals(Operand.of(0)));
    }

    /** The element of the lane whose number differs by {@code laneMask}. */
    Operand shuffle(DType type, Operand element, int laneMask) {
        UnaryOperator<Operand> exchange = value -> emit.once(
                List.of("shuffle", value, laneMask),
                value.kind(),
                result -> new Instruction.Shuffle(result, value, laneMask));
        return type == DType.I64
                ? unpack(
                        type,
                        pack(type, List.of(element)).stream().map(exchange).toList(),
                        0)
                : exchange.apply(element);
    }

    /** What a 16-bit element was rounded from, and by which instruction. */
    private record Rounding(Opcode opcode, Operand exact) {}

    private Optional<Rounding> rounding(Operand element) {
        Optional<Operand> shifted = emit.definition(element)
                .filter(d -> d.opcode() == Opcode.SHIFT_RIGHT)
                .map(d -> d.arguments().getFirst());
        return emit.definition(shifted.orElse(element))
                .filter(d -> d.opcode() == Opcode.PACK_BF16 || d.opcode() == Opcode.PACK_F16)
                .map(d -> new Rounding(d.opcode(), d.arguments().get(shifted.isPresent() ? 1 : 0)));
    }
}
