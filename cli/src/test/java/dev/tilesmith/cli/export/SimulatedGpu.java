package dev.tilesmith.cli.export;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.codegen.Compiler;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.codegen.thread.ThreadKernel;
import dev.tilesmith.dsl.Program;
import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.TensorRef;
import dev.tilesmith.plan.Addressing;
import dev.tilesmith.plan.Argument;
import dev.tilesmith.plan.Expr;
import dev.tilesmith.plan.Launch;
import dev.tilesmith.plan.Specialization;
import dev.tilesmith.runtime.host.HostCall;
import dev.tilesmith.runtime.host.HostTensor;
import dev.tilesmith.runtime.sim.Simulator;
import dev.tilesmith.samples.Catalog;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;

/**
 * Stands in for a GPU in the Python tests: runs each launch on {@code sim}, from the bytes that the loader packed. It
 * reads launches as JSON, and asks for Python's memory with the lines {@code read ADDRESS BYTES} and {@code write
 * ADDRESS BYTES}; {@code done} or a fault's message ends a launch.
 */
public final class SimulatedGpu {
    private record Kernel(Launch launch, ThreadKernel lowered) {}

    private final DataInputStream in = new DataInputStream(System.in);
    private final Map<String, Kernel> kernels = new HashMap<>();

    private SimulatedGpu() {}

    public static void main(String[] arguments) throws IOException {
        SimulatedGpu gpu = new SimulatedGpu();
        ObjectMapper json = new ObjectMapper();
        for (int length; (length = gpu.in.readInt()) > 0; ) {
            try {
                gpu.run(json.readTree(gpu.in.readNBytes(length)));
                say("done");
            } catch (RuntimeException | AssertionError e) {
                say(e.toString().replace('\n', ' '));
            }
        }
    }

    private void run(JsonNode call) throws IOException {
        JsonNode plan = call.get("plan"), entry = call.get("launch");
        Kernel kernel = kernels.computeIfAbsent(plan + " " + entry, _ -> rebuild(plan, entry));
        Map<String, Long> dimensions = map(call.get("dimensions"), JsonNode::asLong);
        long blocks = call.get("blocks").asLong();
        assertThat(blocks).isPositive().isEqualTo(kernel.launch().blocks().evaluate(dimensions));
        assertThat(call.get("threads").asInt()).isEqualTo(kernel.lowered().threads());
        assertThat(call.get("shared_bytes").asInt()).isEqualTo(kernel.lowered().sharedBytes());

        var arguments = kernel.launch().arguments();
        MemorySegment struct = read(call.get("struct").asLong(), (long) Long.BYTES * arguments.size());
        Function<Argument, Long> slot = a -> struct.getAtIndex(ValueLayout.JAVA_LONG, arguments.indexOf(a));
        Map<String, Float> scalars = new HashMap<>();
        for (Argument argument : arguments) {
            if (argument instanceof Argument.Size(Expr size)) {
                assertThat(slot.apply(argument)).as("%s", size).isEqualTo(size.evaluate(dimensions));
            } else if (argument instanceof Argument.Scalar(String name)) {
                scalars.put(name, Float.intBitsToFloat(slot.apply(argument).intValue()));
            }
        }
        Map<String, HostTensor> tensors = new HashMap<>();
        for (TensorRef tensor : kernel.launch().tensors()) {
            int vector = entry.get("vector").get(tensor.name()).asInt();
            tensors.put(tensor.name(), fetch(tensor, vector, dimensions, slot));
        }
        Simulator.run(kernel.lowered(), blocks, new HostCall(tensors, dimensions, scalars));
        for (var tensor : tensors.entrySet()) {
            if (!plan.get("tensors").get(tensor.getKey()).get("role").asString().equals("in")) {
                byte[] bytes = tensor.getValue().memory().toArray(ValueLayout.JAVA_BYTE);
                say("write " + slot.apply(new Argument.Address(tensor.getKey())) + " " + bytes.length);
                System.out.write(bytes);
            }
        }
    }

    private HostTensor fetch(TensorRef tensor, int vector, Map<String, Long> dimensions, Function<Argument, Long> slot)
            throws IOException {
        long address = slot.apply(new Argument.Address(tensor.name()));
        long[] shape = tensor.shape().stream()
                .mapToLong(size -> size.evaluate(dimensions))
                .toArray();
        long[] strides = new long[shape.length];
        long span = 1;
        for (int axis = 0; axis < shape.length; axis++) {
            strides[axis] = slot.apply(new Argument.Stride(tensor.name(), axis));
            span += (shape[axis] - 1) * strides[axis];
        }
        assertThat(Addressing.of(tensor.element(), address, shape, strides).vector())
                .as("the alignment of %s", tensor.name())
                .isGreaterThanOrEqualTo(vector);
        long bytes = Arrays.stream(shape).anyMatch(size -> size == 0)
                ? 0
                : span * tensor.element().bytes();
        return new HostTensor(tensor.element(), read(address, bytes), 0, shape, strides);
    }

    /** The kernel that a plan describes, which must be the one that its cubin was compiled from. */
    private static Kernel rebuild(JsonNode plan, JsonNode entry) {
        Program program = Catalog.all().stream()
                .flatMap(sample -> sample.operator().programs().stream())
                .filter(each ->
                        each.signature().name().equals(plan.get("program").asString()))
                .findFirst()
                .orElseThrow();
        Map<String, DType> types = map(
                plan.get("tensors"),
                t -> DType.valueOf(t.get("dtype").asString().toUpperCase(Locale.ROOT)));
        types.keySet().removeIf(name -> program.signature().tensor(name).isEmpty());
        Set<String> options = new HashSet<>();
        plan.get("options").forEach(option -> options.add(option.asString()));
        var specialization = new Specialization(map(plan.get("fixed"), JsonNode::asLong), types, options);
        Launch launch =
                program.trace(specialization, map(plan.get("configuration"), JsonNode::asInt)).launches().stream()
                        .filter(each ->
                                each.kernel().name().equals(entry.get("kernel").asString()))
                        .findFirst()
                        .orElseThrow();
        Target target = Target.parse(plan.get("architecture").asString());
        ThreadKernel lowered = Compiler.lower(launch, map(entry.get("vector"), v -> new Addressing(v.asInt())), target);
        assertThat(entry.get("cubin").asString())
                .startsWith(TorchPackage.digest(target.architecture() + Compiler.cuda(lowered)));
        return new Kernel(launch, lowered);
    }

    private MemorySegment read(long address, long bytes) throws IOException {
        say("read " + address + " " + bytes);
        MemorySegment memory = Arena.ofAuto().allocate(bytes, Addressing.MAX_BYTES);
        return memory.copyFrom(MemorySegment.ofArray(in.readNBytes((int) bytes)));
    }

    private static void say(String line) throws IOException {
        System.out.write((line + "\n").getBytes(UTF_8));
        System.out.flush();
    }

    private static <T> Map<String, T> map(JsonNode object, Function<JsonNode, T> value) {
        Map<String, T> map = new HashMap<>();
        object.properties().forEach(field -> map.put(field.getKey(), value.apply(field.getValue())));
        return map;
    }
}
