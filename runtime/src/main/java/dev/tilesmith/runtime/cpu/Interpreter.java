package dev.tilesmith.runtime.cpu;

import dev.tilesmith.ir.Buffer;
import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Location;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TileKernel;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.ir.Value;
import dev.tilesmith.ir.Variable;
import dev.tilesmith.ir.Window;
import dev.tilesmith.plan.Expr;
import dev.tilesmith.plan.Launch;
import dev.tilesmith.runtime.host.Grid;
import dev.tilesmith.runtime.host.HostCall;
import dev.tilesmith.runtime.host.KernelFault;
import dev.tilesmith.runtime.host.Printout;
import dev.tilesmith.runtime.host.Slot;
import dev.tilesmith.runtime.host.SlotTable;
import dev.tilesmith.runtime.host.Steps;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Runs the tile IR. Each core turns the kernel into steps that are bound to its own slots, and then runs those for
 * block after block without allocating.
 */
public final class Interpreter {
    private final TileKernel kernel;
    private final HostCall call;
    private final SlotTable slots = new SlotTable();
    private final Map<Buffer, SharedTile> buffers = new HashMap<>();
    private final Slot blockIndex = new Slot(false, 1);
    private final Runnable body;

    private Interpreter(TileKernel kernel, HostCall call) {
        this.kernel = kernel;
        this.call = call;
        body = block(kernel.body());
    }

    /**
     * Runs a launch on all cores. The result does not depend on their number.
     *
     * @throws KernelFault if it leaves a tensor or shared tile, or reads what was never stored
     */
    public static void run(Launch launch, HostCall call) {
        Grid.run(
                launch.blocks().evaluate(call.dimensions()),
                Statement.flatten(launch.kernel().body()).stream()
                        .anyMatch(s -> s instanceof Statement.Atomic || s instanceof Statement.Print),
                () -> new Interpreter(launch.kernel(), call),
                (worker, block) -> {
                    worker.blockIndex.fill(block);
                    worker.body.run();
                });
    }

    private Runnable block(List<Statement> statements) {
        return slots.block(
                statements,
                statement -> Statement.flatten(List.of(statement)).stream().flatMap(Interpreter::mentions),
                this::step);
    }

    private Runnable step(Statement statement) {
        return switch (statement) {
            case Statement.Define define -> define(define.result(), define.operation(), define.at());
            case Statement.Assign(Variable variable, Value value, Location _) ->
                copy(slot(value), define(variable.id(), variable.type()));
            case Statement.Store(Window target, Value value, Location at) ->
                window(target, at).store(slot(value));
            case Statement.Atomic(Primitive function, Window target, Value value, Location at) ->
                window(target, at).atomic(function, slot(value));
            case Statement.Print print -> print(print);
            case Statement.Allocate allocate -> buffer(allocate.buffer()).allocate();
            case Statement.Write(Buffer.Part target, Value value, Location at) ->
                buffer(target.buffer()).write(target, slots(target.blocks()), slot(value), site(at));
            case Statement.Stage(Buffer buffer, Window source, Location at) ->
                window(source, at).load(buffer(buffer).elements());
            case Statement.Loop loop -> loop(loop);
            case Statement.Branch branch -> branch(branch);
            case Statement.Scan scan -> scan(scan);
        };
    }

    private Runnable define(Value result, Operation operation, Location at) {
        TileType type = result.type();
        return switch (operation) {
            case Operation.Constant(long bits) -> constant(result, bits);
            case Operation.BlockIndex _ -> share(result, blockIndex);
            case Operation.Size(Expr size) -> constant(result, size.evaluate(call.dimensions()));
            case Operation.Scalar(String name) -> constant(result, Float.floatToRawIntBits(call.scalar(name)));
            case Operation.Iota _ -> {
                Slot indices = new Slot(false, type.size());
                Arrays.setAll(indices.integers(), i -> i);
                yield share(result, indices);
            }
            case Operation.Apply apply ->
                Steps.apply(apply.function(), define(result), slots(apply.arguments()), bits(type));
            case Operation.Cast(Value source) -> cast(result, source);
            case Operation.Broadcast(Value source) ->
                Walk.broadcasting(source.type(), type).gathering(slot(source), define(result));
            case Operation.Reshape(Value source) -> share(result, slot(source));
            case Operation.Transpose(Value source, List<Integer> order) ->
                Walk.permuting(source.type(), order).gathering(slot(source), define(result));
            case Operation.Arrange arrange -> share(result, slot(arrange.source()));
            case Operation.Reduce reduce -> Contractions.reduce(reduce, slot(reduce.source()), define(result));
            case Operation.Mma mma -> Contractions.mma(mma, slots(mma.operands()), define(result));
            case Operation.Load(Window window) -> window(window, at).load(define(result));
            case Operation.Read(Buffer.Part part) ->
                buffer(part.buffer()).read(part, slots(part.blocks()), define(result), site(at));
            case Operation.Get(Variable variable) -> copy(slots.get(variable.id()), define(result));
        };
    }

    private Runnable cast(Value result, Value source) {
        DType to = result.type().element();
        if (to == DType.F32 && source.type().element().isFloat()) {
            return share(result, slot(source));
        }
        if (to.bytes() > 2) {
            return Steps.convert(define(result), slot(source), bits(result.type()));
        }
        float[] exact = slot(source).floats();
        float[] rounded = define(result).floats();
        return () -> {
            for (int i = 0; i < rounded.length; i++) {
                rounded[i] = to.round(exact[i]);
            }
        };
    }

    private Runnable print(Statement.Print print) {
        Printout printout =
                new Printout(print.at(), print.label(), print.value().type());
        Slot elements = slot(print.value()), real = slot(print.real());
        return () -> printout.print(blockIndex.bits(0), elements, real);
    }

    private Runnable loop(Statement.Loop loop) {
        long[] count = slot(loop.count()).integers();
        long[] index = define(loop.index()).integers();
        Runnable iteration = block(loop.body());
        return () -> {
            for (index[0] = 0; index[0] < count[0]; index[0]++) {
                iteration.run();
            }
        };
    }

    private Runnable branch(Statement.Branch branch) {
        long[] condition = slot(branch.condition()).integers();
        Runnable then = block(branch.then());
        Runnable otherwise = block(branch.otherwise());
        return () -> (condition[0] != 0 ? then : otherwise).run();
    }

    private Runnable scan(Statement.Scan scan) {
        return new Scanner(scan, this::slot, this::define, (value, operation) -> define(value, operation, scan.at()));
    }

    private Runnable constant(Value result, long bits) {
        TileType type = result.type();
        return share(result, slots.constant(type.element().isFloat(), type.size(), bits));
    }

    private Runnable share(Value result, Slot slot) {
        slots.share(result.id(), slot);
        return Steps.NOTHING;
    }

    private static Runnable copy(Slot source, Slot target) {
        return () -> source.copyTo(target);
    }

    private TensorWindow window(Window window, Location at) {
        return new TensorWindow(window, call.tensor(window.tensor().name()), this::slot, site(at));
    }

    private SharedTile buffer(Buffer buffer) {
        return buffers.computeIfAbsent(buffer, SharedTile::new);
    }

    private Site site(Location at) {
        return problem -> new KernelFault(at, kernel.name(), blockIndex.bits(0), problem);
    }

    private Slot define(Value value) {
        return define(value.id(), value.type());
    }

    private Slot define(int id, TileType type) {
        return slots.define(id, type.element().isFloat(), type.size());
    }

    private Slot slot(Value value) {
        return slots.get(value.id());
    }

    private List<Slot> slots(List<Value> values) {
        return values.stream().map(this::slot).toList();
    }

    private static int bits(TileType type) {
        return type.element() == DType.I64 ? Long.SIZE : Integer.SIZE;
    }

    private static Stream<Integer> mentions(Statement statement) {
        Stream<Integer> own = switch (statement) {
            case Statement.Define(Value result, Operation.Get(Variable variable), Location _) ->
                Stream.of(result.id(), variable.id());
            case Statement.Define define -> Stream.of(define.result().id());
            case Statement.Assign assign -> Stream.of(assign.variable().id());
            case Statement.Loop loop -> Stream.of(loop.index().id());
            case Statement.Scan scan ->
                Stream.of(scan.inclusive(), scan.exclusive(), scan.total())
                        .flatMap(List::stream)
                        .map(Value::id);
            default -> Stream.empty();
        };
        return Stream.concat(own, statement.operands().stream().map(Value::id));
    }
}
