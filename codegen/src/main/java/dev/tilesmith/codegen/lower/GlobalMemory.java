package dev.tilesmith.codegen.lower;

import dev.tilesmith.codegen.layout.Bits;
import dev.tilesmith.codegen.layout.Layout;
import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.Opcode;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.codegen.thread.Operand.Immediate;
import dev.tilesmith.codegen.thread.Operand.Register;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.TensorRef;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.ir.Value;
import dev.tilesmith.ir.Window;
import dev.tilesmith.plan.Addressing;
import dev.tilesmith.plan.Argument;
import dev.tilesmith.plan.Expr;
import dev.tilesmith.plan.Launch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads the kernel's arguments, and addresses, masks and vectorises accesses to tensors. */
final class GlobalMemory {
    private final Emitter emit;
    private final Elements elements;
    private final Launch launch;
    private final Map<String, Addressing> addressing;

    /**
     * One instruction's worth of a window.
     *
     * @param index the register bits of its first element's index
     */
    record Piece(int index, Operand address, Operand exists) {}

    GlobalMemory(Emitter emit, Launch launch, Map<String, Addressing> addressing) {
        this.emit = emit;
        this.elements = new Elements(emit);
        this.launch = launch;
        this.addressing = addressing;
    }

    /** A size. One that is the row length of an aligned tensor is a multiple of its vector. */
    Operand size(Expr size) {
        int multiple = launch.tensors().stream()
                .filter(tensor ->
                        !tensor.shape().isEmpty() && tensor.shape().getLast().equals(size))
                .mapToInt(this::vector)
                .reduce(1, Math::max);
        return emit.parameter(launch.arguments().indexOf(new Argument.Size(size)), Kind.I32, multiple);
    }

    Operand argument(Argument argument, Kind kind) {
        return emit.parameter(launch.arguments().indexOf(argument), kind, 1);
    }

    /** A window, given the thread's copies of the scalars that place it. */
    Access access(Window window, Function<Value, Operand> scalars) {
        return access(window, scalars, List.of());
    }

    /** The same for a window with a lookup, given what the thread holds of the lookup's operands. */
    Access access(Window window, Function<Value, Operand> scalars, List<Held<Operand>> lookup) {
        return new Access(window, scalars, lookup);
    }

    private int vector(TensorRef tensor) {
        return Objects.requireNonNull(addressing.get(tensor.name()), tensor.name())
                .vector();
    }

    final class Access {
        private final Window window;
        private final TileType type;
        private final Function<Value, Operand> scalars;
        private final List<Held<Operand>> lookup;

        private Access(Window window, Function<Value, Operand> scalars, List<Held<Operand>> lookup) {
            this.window = window;
            this.type = window.box();
            this.scalars = scalars;
            this.lookup = lookup;
        }

        /** The most elements that one aligned instruction can move without straddling a bound. */
        int widest() {
            if (type.rank() == 0 || window.ranges().getLast().step() != 1) {
                return 1;
            }
            Window.Range row = window.ranges().getLast();
            int most = Math.min(vector(window.tensor()), row.size());
            return Stream.of(row.start(), row.from(), row.to())
                    .filter(Objects::nonNull)
                    .mapToInt(scalar -> emit.alignment(scalars.apply(scalar), most))
                    .reduce(most, Math::min);
        }

        Held<Operand> load(Layout layout, Operand enabled) {
            int vector = Math.min(layout.vector(), widest());
            int bytes = vector * type.element().bytes();
            Map<Integer, Operand> loaded = new HashMap<>();
            for (Piece piece : pieces(layout, vector, enabled)) {
                List<Register> words = emit.registers(Kind.I32, Elements.wordCount(bytes));
                emit.add(new Instruction.LoadGlobal(words, piece.address, bytes, piece.exists));
                for (int i = 0; i < vector; i++) {
                    loaded.put(piece.index + i, elements.unpack(type.element(), words, i));
                }
            }
            return Held.of(layout, loaded);
        }

        void atomic(Primitive function, Held<Operand> tile) {
            for (Piece piece :
                    pieces(tile.layout(), 1, emit.threadLacks(tile.layout().copyMask()))) {
                emit.add(new Instruction.Atomic(function, piece.address, tile.at(piece.index), piece.exists));
            }
        }

        void store(Held<Operand> tile) {
            int vector = Math.min(tile.layout().vector(), widest());
            for (Piece piece :
                    pieces(tile.layout(), vector, emit.threadLacks(tile.layout().copyMask()))) {
                List<Operand> words = elements.pack(
                        type.element(),
                        IntStream.range(0, vector)
                                .mapToObj(i -> tile.at(piece.index + i))
                                .toList());
                emit.add(new Instruction.StoreGlobal(
                        piece.address, words, vector * type.element().bytes(), piece.exists));
            }
        }

        List<Piece> pieces(Layout layout, int vector, Operand enabled) {
            Window.Lookup axes = window.lookup();
            if (axes == null) {
                return piecesOfBox(layout, vector, enabled);
            }
            List<Piece> ofBox = piecesOfBox(layout.without((layout.size() - 1) & -type.size()), vector, enabled);
            Held<Operand> valid = lookup.getLast();
            List<Piece> pieces = new ArrayList<>();
            for (int box : Bits.values(valid.layout().registerMask())) {
                Operand offset = new Immediate(0, Kind.I64);
                for (int i = 0; i < axes.axes().size(); i++) {
                    offset = emit.plus(
                            offset, bytesAlong(axes.axes().get(i), lookup.get(i).at(box)));
                }
                for (Piece piece : ofBox) {
                    pieces.add(new Piece(
                            box * type.size() + piece.index,
                            emit.plus(piece.address, offset),
                            emit.and(piece.exists, valid.at(box))));
                }
            }
            return pieces;
        }

        /** An address is a sum of three parts: the window's, the thread's, and the register's. */
        private List<Piece> piecesOfBox(Layout layout, int vector, Operand enabled) {
            Operand origin = argument(new Argument.Address(window.tensor().name()), Kind.I64);
            Operand ownOffset = new Immediate(0, Kind.I64);
            List<Operand> own = new ArrayList<>();
            for (int axis = 0; axis < type.rank(); axis++) {
                Window.Range range = window.ranges().get(axis);
                int bits = Bits.axis(type, axis);
                own.add(emit.ofThread(layout.map(range.size(), index -> Integer.compress(index, bits))
                        .threadBits()));
                Operand start = scalars.apply(range.start());
                if (emit.depth(start) == 0) {
                    origin = emit.plus(origin, bytesAlong(axis, start));
                    ownOffset = emit.plus(ownOffset, bytesAlong(axis, emit.times(own.getLast(), range.step())));
                }
            }
            Operand base = emit.plus(origin, advanced(ownOffset, own));
            List<Piece> pieces = new ArrayList<>();
            for (int index : Bits.values(layout.registerMask() & -vector)) {
                Operand address = base;
                Operand exists = enabled;
                for (int axis = 0; axis < type.rank(); axis++) {
                    Window.Range range = window.ranges().get(axis);
                    int along = Integer.compress(index, Bits.axis(type, axis));
                    address = emit.plus(address, bytesAlong(axis, Operand.of(along * range.step())));
                    if (range.from() != null) {
                        exists = emit.and(
                                exists,
                                emit.apply(Primitive.LE, relative(range.from(), own.get(axis)), Operand.of(along)));
                    }
                    if (range.to() != null) {
                        exists = emit.and(
                                exists,
                                emit.apply(Primitive.LT, Operand.of(along), relative(range.to(), own.get(axis))));
                    }
                }
                pieces.add(new Piece(index, address, exists));
            }
            return pieces;
        }

        /**
         * Adds the axes whose start changes with a loop. The thread's part goes with them, which leaves it no register
         * of its own for each tensor.
         */
        private Operand advanced(Operand address, List<Operand> own) {
            Operand sum = address;
            for (int axis = 0; axis < type.rank(); axis++) {
                Operand start = scalars.apply(window.ranges().get(axis).start());
                if (emit.depth(start) > 0) {
                    sum = emit.compute(
                            Opcode.ADVANCE,
                            Kind.I64,
                            sum,
                            emit.plus(
                                    start,
                                    emit.times(
                                            own.get(axis),
                                            window.ranges().get(axis).step())),
                            strideBytes(axis));
                }
            }
            return sum;
        }

        private Operand relative(Value bound, Operand own) {
            return emit.apply(Primitive.SUB, scalars.apply(bound), own);
        }

        private Operand bytesAlong(int axis, Operand distance) {
            return emit.apply(Primitive.MUL, emit.convert(distance, Kind.I64), strideBytes(axis));
        }

        private Operand strideBytes(int axis) {
            Operand stride = axis == type.rank() - 1 && vector(window.tensor()) > 1
                    ? new Immediate(1, Kind.I64)
                    : argument(new Argument.Stride(window.tensor().name(), axis), Kind.I64);
            return emit.times(stride, type.element().bytes());
        }
    }
}
