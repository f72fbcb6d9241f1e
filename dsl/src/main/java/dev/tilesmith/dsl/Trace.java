package dev.tilesmith.dsl;

import dev.tilesmith.ir.Buffer;
import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.ir.Value;
import dev.tilesmith.ir.Window;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Records the statements of one kernel, computing each pure operation once. */
final class Trace {
    private static final ScopedValue<Trace> CURRENT = ScopedValue.newInstance();

    /** The statements of the kernel itself, or of a loop, branch or combiner within it. */
    private static final class Block {
        final List<Statement> statements = new ArrayList<>();
        final Map<Key, Value> known = new HashMap<>();
        final Map<Window, Buffer> staged = new HashMap<>();

        /** The values, variables and buffers declared here. */
        final Set<Object> declared = new HashSet<>();

        /** Those of the values that a pipeline cannot compute for a later iteration. */
        final Set<Value> unpredictable = new HashSet<>();

        boolean pipelined;
    }

    private record Key(TileType type, Operation operation) {}

    private Deque<Block> open = new ArrayDeque<>();
    private final Map<Value, Long> constants = new HashMap<>();
    private final Set<String> storedTensors = new HashSet<>();
    private final Set<String> stagedTensors = new HashSet<>();
    private final Map<String, Optional<Primitive>> atomics = new HashMap<>();
    private final Map<Integer, TraceException> warpSplits = new TreeMap<>();
    private int ids;

    static Trace current() {
        return CURRENT.orElseThrow(
                () -> new TraceException("tiles exist only inside a kernel; move this into its body"));
    }

    List<Statement> run(Runnable body) {
        return ScopedValue.where(CURRENT, this).call(() -> block(_ -> body.run()));
    }

    int ids() {
        return ids;
    }

    Value value(TileType type) {
        return declare(id -> new Value(id, type));
    }

    /** Makes a value, variable or buffer that lives until the end of the current block. */
    <T> T declare(IntFunction<T> withId) {
        T thing = withId.apply(ids++);
        open.getLast().declared.add(thing);
        return thing;
    }

    void checkVisible(Object thing) {
        if (open.stream().noneMatch(block -> block.declared.contains(thing))) {
            throw new TraceException("this uses a tile outside the loop, branch, monoid or kernel that made it;"
                    + " carry it out in a var, or make it here");
        }
    }

    Tile define(TileType type, Operation operation) {
        Key key = new Key(type, operation);
        for (Block block : open) {
            Value known = block.known.get(key);
            if (known != null) {
                return new Tile(known);
            }
        }
        Value result = value(type);
        add(new Statement.Define(result, operation, Author.location()));
        Block block = open.getLast();
        if (operation.isPure()) {
            block.known.put(key, result);
        }
        if (operation.isPure() && type.rank() == 0 && isPredictable(operation.operands())) {
            block.unpredictable.remove(result);
        } else {
            block.unpredictable.add(result);
        }
        if (operation instanceof Operation.Constant(long bits)) {
            constants.put(result, bits);
        }
        return new Tile(result);
    }

    /** The buffer that holds a window, fetched once however often a block asks for it. */
    Buffer stage(Window window) {
        return open.getLast().staged.computeIfAbsent(window, _ -> {
            Buffer buffer = declare(id -> new Buffer(id, window.tensor().name(), window.type()));
            add(new Statement.Stage(buffer, window, Author.location()));
            return buffer;
        });
    }

    void add(Statement statement) {
        statement.operands().forEach(this::checkVisible);
        open.getLast().statements.add(statement);
        if (statement instanceof Statement.Scan scan) {
            open.getLast().unpredictable.addAll(scan.results());
        }
        statement.window().map(window -> window.tensor().name()).ifPresent(tensor -> {
            checkAtomics(statement, tensor);
            checkOrder(statement, tensor);
        });
    }

    /** Atomics come in any order, so they go only with others of their own function. */
    private void checkAtomics(Statement statement, String tensor) {
        Optional<Primitive> function =
                statement instanceof Statement.Atomic atomic ? Optional.of(atomic.function()) : Optional.empty();
        if (!atomics.computeIfAbsent(tensor, _ -> function).equals(function)) {
            throw new TraceException("this kernel mixes atomics with other accesses to '"
                    + tensor
                    + "'; move one of them to another kernel");
        }
    }

    /** Blocks see each other's stores only in a later kernel, and a staged tile may be fetched early. */
    private void checkOrder(Statement statement, String tensor) {
        boolean isStore = statement instanceof Statement.Store;
        if (isStore ? stagedTensors.contains(tensor) : storedTensors.contains(tensor)) {
            throw new TraceException("this kernel could read '" + tensor + "' after storing to it;"
                    + " keep the tile in a var or in shared memory, or read it in a later kernel");
        }
        if (isStore) {
            storedTensors.add(tensor);
        } else if (statement instanceof Statement.Stage) {
            stagedTensors.add(tensor);
        }
    }

    /** The bits of every element, if they are known to be the same. */
    @Nullable
    Long constant(Value value) {
        return constants.get(value);
    }

    boolean isPipelined() {
        return open.getLast().pipelined;
    }

    boolean isPredictable(List<Value> values) {
        return values.stream().noneMatch(open.getLast().unpredictable::contains);
    }

    void loop(Tile count, int stages, boolean pipelined, Consumer<Tile> body) {
        Value bound = count.scalar(DType.I32, "a loop's count");
        Value index = new Value(ids++, bound.type());
        List<Statement> statements = block(block -> {
            block.declared.add(index);
            block.pipelined = pipelined;
            body.accept(new Tile(index));
        });
        add(new Statement.Loop(index, bound, stages, statements, Author.location()));
    }

    void branch(Tile condition, Runnable then, Runnable otherwise) {
        Value test = condition.scalar(DType.BOOL, "a branch's condition");
        add(new Statement.Branch(test, block(_ -> then.run()), block(_ -> otherwise.run()), Author.location()));
    }

    /** Traces code that sees nothing of the kernel around it. */
    List<Statement> isolated(Runnable body) {
        Deque<Block> outer = open;
        open = new ArrayDeque<>();
        List<Statement> statements = block(_ -> body.run());
        open = outer;
        return statements;
    }

    /** Notes a split over warps, to be checked once the block's size is known. */
    List<Integer> warpSplit(TileType type, int... warps) {
        List<Integer> split = IntStream.of(warps).boxed().toList();
        boolean fits = warps.length == type.rank()
                && IntStream.range(0, warps.length)
                        .allMatch(i -> warps[i] > 0 && type.shape().get(i) % warps[i] == 0);
        if (!split.isEmpty() && !fits) {
            throw new TraceException("cannot split " + type + " over warps " + split + "; give a divisor of each axis");
        }
        warpSplits.computeIfAbsent(
                IntStream.of(warps).reduce(1, (a, b) -> a * b),
                count -> new TraceException(
                        "this split needs " + count + " warps; ask for them with warps(" + count + ")"));
        return split;
    }

    void checkWarps(int available) {
        warpSplits.forEach((needed, mistake) -> {
            if (needed > available) {
                throw mistake;
            }
        });
    }

    private List<Statement> block(Consumer<Block> body) {
        Block block = new Block();
        open.addLast(block);
        body.accept(block);
        open.removeLast();
        return List.copyOf(block.statements);
    }
}
