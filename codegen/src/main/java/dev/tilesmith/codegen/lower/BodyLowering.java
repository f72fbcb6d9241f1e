package dev.tilesmith.codegen.lower;

import dev.tilesmith.codegen.layout.Bits;
import dev.tilesmith.codegen.layout.GroupProducts;
import dev.tilesmith.codegen.layout.Layout;
import dev.tilesmith.codegen.layout.Layouts;
import dev.tilesmith.codegen.layout.Layouts.Use;
import dev.tilesmith.codegen.layout.View;
import dev.tilesmith.codegen.lower.Accumulators.Accumulator;
import dev.tilesmith.codegen.lower.SharedMemory.Place;
import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.Opcode;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.codegen.thread.Operand.Register;
import dev.tilesmith.codegen.thread.SharedAccess;
import dev.tilesmith.ir.Buffer;
import dev.tilesmith.ir.Location;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TileType;
import dev.tilesmith.ir.Value;
import dev.tilesmith.ir.Variable;
import dev.tilesmith.ir.Window;
import dev.tilesmith.plan.Argument;
import dev.tilesmith.plan.Expr;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Walks the statements of one role and hands each to the part that lowers it. */
final class BodyLowering {
    private final Roles.Role role;
    private final Layouts layouts;
    private final Emitter emit;
    private final Elements elements;
    private final GlobalMemory global;
    private final SharedMemory shared;
    private final Conversions conversions;
    private final Staging staging;
    private final Relay relay;
    private final StoreOrder order;
    private final ProductQueue products;
    private final Map<Use, Held<Operand>> values = new HashMap<>();
    private final Map<Variable, Held<Register>> variables = new HashMap<>();
    private final Map<Buffer, Place> buffers = new HashMap<>();

    BodyLowering(Emitter emit, GlobalMemory global, SharedMemory shared, Relay relay, Roles.Role role) {
        this.emit = emit;
        this.global = global;
        this.shared = shared;
        this.relay = relay;
        this.role = role;
        layouts = role.layouts();
        elements = new Elements(emit);
        conversions = new Conversions(emit, shared);
        staging = new Staging(emit, global, shared, role.kernel().warps());
        order = new StoreOrder(role.kernel());
        products = new ProductQueue(emit, (value, tile) -> bind(value, List.of(tile)));
    }

    List<Instruction> lower() {
        return block(role.kernel().body());
    }

    private List<Instruction> block(List<Statement> statements) {
        return emit.block(() -> lower(statements, List.of(), () -> {}));
    }

    /**
     * Lowers the body of a kernel, loop or branch.
     *
     * @param fetch a pipeline's; it goes first, unless it can be issued while tensor cores work on a product
     */
    private void lower(List<Statement> statements, List<Accumulator> running, Runnable fetch) {
        Runnable meanwhile = fetch;
        if (statements.stream().noneMatch(this::isGroupProduct)) {
            fetch.run();
        }
        for (Statement statement : statements) {
            emit.add(new Instruction.Source(statement.at()));
            products.clearFor(statement);
            if (statement instanceof Statement.Define define && isGroupProduct(define)) {
                multiply(define, running, meanwhile);
                meanwhile = () -> {};
            } else {
                lower(statement);
            }
        }
        products.clear();
    }

    private void lower(Statement statement) {
        switch (statement) {
            case Statement.Define define ->
                bind(
                        define.result(),
                        layouts.computed(define.result()).stream()
                                .map(layout -> compute(define, layout, held(layouts.uses(define, layout))))
                                .toList());
            case Statement.Assign assign -> {
                Held<Operand> tile = stored(assign);
                Held<Register> variable =
                        variables.computeIfAbsent(assign.variable(), _ -> tile.map(item -> emit.register(item.kind())));
                for (int i = 0; i < tile.items().size(); i++) {
                    emit.add(new Instruction.Move(
                            variable.items().get(i), tile.items().get(i)));
                }
            }
            case Statement.Store store -> store(store);
            case Statement.Atomic atomic -> {
                Held<Operand> tile = stored(atomic);
                access(atomic.target(), tile.layout()).atomic(atomic.function(), tile);
            }
            case Statement.Print print -> {
                List<Held<Operand>> tiles = held(layouts.uses(print));
                Held<Operand> tile = tiles.getFirst();
                emit.add(new Instruction.Print(
                        print.label(),
                        print.value().type(),
                        tile.layout().threadBits(),
                        tile.items(),
                        tiles.getLast().items()));
            }
            case Statement.Allocate(Buffer buffer, Location _) ->
                buffers.computeIfAbsent(buffer, _ -> new Place(shared.allocate(buffer, 1), Operand.of(0)));
            case Statement.Write write -> {
                Place target = place(write.target());
                shared.write(target, stored(write), SharedAccess.Mode.WRITE);
                shared.publish(List.of(target.storage()));
            }
            case Statement.Stage stage -> buffers.put(stage.buffer(), staging.stageNow(stage, this::scalar));
            case Statement.Loop loop -> loop(loop);
            case Statement.Branch branch ->
                emit.add(new Instruction.Branch(
                        scalar(branch.condition()), block(branch.then()), block(branch.otherwise())));
            case Statement.Scan scan -> scan(scan);
        }
    }

    private Held<Operand> compute(Statement.Define define, Layout layout, List<Held<Operand>> operands) {
        Optional<View> view = View.of(define.operation(), define.result().type());
        if (view.isPresent()) {
            return Held.of(
                    layout, index -> operands.getFirst().at(view.get().index().applyAsInt(index)));
        }
        return switch (define.operation()) {
            case Operation.Iota _ -> Held.of(layout, index -> emit.plus(emit.ofThread(layout.threadBits()), index));
            case Operation.Reduce(Value source, int axis, Primitive function) ->
                new Reductions(emit, conversions)
                        .reduce(operands.getFirst(), source.type().element(), Bits.axis(source.type(), axis), function);
            case Operation.Cast _
            when define.result().type().element().bytes() == 2 ->
                elements.round(operands.getFirst(), define.result().type().element());
            case Operation.Mma mma ->
                new Products(emit).multiply(mma, shared.terms(), operands.get(0), operands.get(1), operands.get(2));
            case Operation.Load(Window window) -> access(window, layout).load(layout, Operand.TRUE);
            case Operation.Read(Buffer.Part part) -> shared.read(place(part), layout);
            case Operation.Get(Variable variable) -> registers(variable).map(emit::snapshot);
            default ->
                Held.of(
                        layout,
                        index -> element(
                                define,
                                operands.stream().map(tile -> tile.at(index)).toList()));
        };
    }

    private Operand element(Statement.Define define, List<Operand> operands) {
        return switch (define.operation()) {
            case Operation.BlockIndex _ -> emit.compute(Opcode.BLOCK_INDEX, Kind.I32);
            case Operation.Size(Expr size) -> global.size(size);
            case Operation.Scalar(String name) -> global.argument(new Argument.Scalar(name), Kind.F32);
            default -> elements.evaluate(define, operands);
        };
    }

    private void store(Statement.Store store) {
        boolean inLoop = emit.loopDepth() > 0;
        if (order.needsBarrierBefore(store, inLoop)) {
            emit.add(new Instruction.Barrier(true));
        }
        global.access(store.target(), this::scalar).store(stored(store));
        if (order.needsBarrierAfter(store, inLoop)) {
            emit.add(new Instruction.Barrier(true));
        }
    }

    private void scan(Statement.Scan scan) {
        List<Held<Operand>> operands = held(layouts.uses(scan));
        int members = scan.elements().size();
        List<Held<Operand>> tiles = new Scanner(emit, conversions, scan, operands.subList(members, 2 * members))
                .run(operands.subList(0, members));
        List<Value> results = scan.results();
        for (int i = 0; i < results.size(); i++) {
            bind(results.get(i), List.of(tiles.get(i)));
        }
    }

    private void loop(Statement.Loop loop) {
        List<Statement.Stage> stages = loop.staged();
        boolean isShared = relay.isShared(loop);
        if (!isShared && (loop.stages() == 1 || stages.isEmpty())) {
            emit.loop(scalar(loop.count()), index -> {
                bindIndex(loop, index);
                lower(loop.body(), List.of(), () -> {});
            });
            return;
        }
        List<Accumulator> running = isShared ? List.of() : Accumulators.of(loop, layouts);
        List<Statement> rest = new ArrayList<>(loop.body());
        rest.removeAll(stages);
        running.forEach(sum -> rest.removeAll(List.of(sum.get(), sum.set())));
        Staging.Body body = (index, places, fetch) -> {
            bindIndex(loop, index);
            buffers.putAll(places);
            lower(rest, running, fetch);
        };
        Operand count = scalar(loop.count());
        List<Register> sums = running.stream()
                .flatMap(sum -> registers(sum.set().variable()).items().stream())
                .toList();
        Consumer<Staging.Body> pipeline =
                each -> staging.pipeline(loop, count, iteration -> scalarsAt(loop, iteration), sums, isShared, each);
        if (!isShared) {
            pipeline.accept(body);
        } else if (relay.fetches(role)) {
            relay.lead(pipeline);
        } else {
            relay.follow(role, count, loop.stages(), body);
        }
    }

    private void bindIndex(Statement.Loop loop, Operand index) {
        bind(loop.index(), List.of(new Held<>(layouts.scalar(), List.of(index))));
    }

    private boolean isGroupProduct(Statement statement) {
        return statement instanceof Statement.Define define
                && layouts.groupProducts().of(define.result()).isPresent();
    }

    private void multiply(Statement.Define define, List<Accumulator> running, Runnable meanwhile) {
        GroupProducts.Product product =
                layouts.groupProducts().of(define.result()).orElseThrow();
        GroupMultiplier multiplier = new GroupMultiplier(emit, shared, product, this::place);
        Optional<Accumulator> sum =
                running.stream().filter(s -> s.product().equals(define)).findFirst();
        if (sum.isPresent()) {
            products.clear();
            multiplier.accumulate(registers(sum.get().set().variable()), meanwhile);
        } else {
            products.add(multiplier.start(define.result(), held(layouts.uses(define, product.layout()))));
            meanwhile.run();
        }
    }

    private Held<Register> registers(Variable variable) {
        return Objects.requireNonNull(variables.get(variable));
    }

    /** Computes the scalars of a loop's body anew, as they will be in another iteration. */
    private Function<Value, Operand> scalarsAt(Statement.Loop loop, Operand iteration) {
        return value -> value.equals(loop.index())
                ? iteration
                : Accumulators.definition(loop, value)
                        .map(define -> {
                            List<Operand> operands = define.operands().stream()
                                    .map(scalarsAt(loop, iteration))
                                    .toList();
                            return View.of(define.operation(), value.type()).isPresent()
                                    ? operands.getFirst()
                                    : element(define, operands);
                        })
                        .orElseGet(() -> scalar(value));
    }

    private GlobalMemory.Access access(Window window, Layout layout) {
        List<Held<Operand>> operands = held(layouts.uses(window, layout));
        int tiles = window.lookup() == null ? 0 : window.lookup().operands().size();
        return global.access(window, this::scalar, operands.subList(operands.size() - tiles, operands.size()));
    }

    private Place place(Buffer.Part part) {
        Place whole = Objects.requireNonNull(buffers.get(part.buffer()));
        TileType type = part.buffer().type();
        List<SharedMemory.Choice> choices = IntStream.range(0, type.rank())
                .mapToObj(axis -> new SharedMemory.Choice(
                        scalar(part.blocks().get(axis)),
                        Bits.axis(type, axis) & -(part.sizes().get(axis) * type.stride(axis))))
                .toList();
        return new Place(whole.storage(), whole.slot(), choices);
    }

    private void bind(Value value, List<Held<Operand>> computed) {
        computed.forEach(tile -> values.put(new Use(value, tile.layout()), tile));
        for (Layout layout : layouts.converted(value)) {
            Held<Operand> tile = computed.stream()
                    .filter(t -> t.layout().matches(layout))
                    .findFirst()
                    .orElse(computed.getFirst());
            values.put(
                    new Use(value, layout),
                    conversions.convert(tile, value.type().element(), layout));
        }
    }

    /** The tile that a statement puts somewhere: its last operand. */
    private Held<Operand> stored(Statement statement) {
        return held(layouts.uses(statement)).getLast();
    }

    private Operand scalar(Value value) {
        return held(List.of(new Use(value, layouts.scalar()))).getFirst().at(0);
    }

    private List<Held<Operand>> held(List<Use> uses) {
        return uses.stream()
                .map(use -> Objects.requireNonNull(values.get(use), use::toString))
                .toList();
    }
}
