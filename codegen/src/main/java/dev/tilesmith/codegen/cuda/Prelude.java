package dev.tilesmith.codegen.cuda;

import dev.tilesmith.codegen.thread.Kind;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The wrappers of single PTX instructions that a kernel calls. It needs no header besides. */
final class Prelude {
    private final Map<String, String> wrappers = new TreeMap<>();

    /**
     * Declares a wrapper whose outputs are references, and returns its name.
     *
     * @param ptx numbers the outputs first, then the inputs
     * @param mode "=" if it only writes its outputs, "+" if it reads them too
     */
    String statement(String name, String ptx, String mode, List<Kind> outputs, List<Kind> inputs) {
        wrappers.computeIfAbsent(name, _ -> {
            String parameters = Stream.concat(parameters(outputs, "& d"), parameters(inputs, " x"))
                    .collect(Collectors.joining(", "));
            return """
                __device__ __forceinline__ void %s(%s) {
                  asm volatile("%s"
                      : %s : %s : "memory");
                }
                """.formatted(name, parameters, ptx, constraints(outputs, mode, "d"), constraints(inputs, "", "x"));
        });
        return name;
    }

    /** Declares a wrapper without side effects that returns its one output, and returns its name. */
    String function(String name, String ptx, Kind output, Kind... inputs) {
        return function(name, "asm(\"%s\" : %s : %s)", ptx, output, inputs);
    }

    /** The same for one that keeps its place among memory accesses. */
    String orderedFunction(String name, String ptx, Kind output, Kind... inputs) {
        return function(name, "asm volatile(\"%s\" : %s : %s : \"memory\")", ptx, output, inputs);
    }

    private String function(String name, String form, String ptx, Kind output, Kind... inputs) {
        wrappers.computeIfAbsent(name, _ -> {
            String parameters = parameters(List.of(inputs), " x").collect(Collectors.joining(", "));
            String written = constraints(List.of(output), "=", "d"), read = constraints(List.of(inputs), "", "x");
            return """
                __device__ __forceinline__ %s %s(%s) {
                  %s d0;
                  %s;
                  return d0;
                }
                """.formatted(type(output), name, parameters, type(output), form.formatted(ptx, written, read));
        });
        return name;
    }

    /** Integers are unsigned, so that they wrap; the operations that care cast them. */
    static String type(Kind kind) {
        return switch (kind) {
            case PREDICATE -> "bool";
            case I32 -> "u32";
            case I64 -> "u64";
            case F32 -> "float";
        };
    }

    private static Stream<String> parameters(List<Kind> kinds, String prefix) {
        return IntStream.range(0, kinds.size()).mapToObj(i -> type(kinds.get(i)) + prefix + i);
    }

    private static String constraints(List<Kind> kinds, String mode, String prefix) {
        return IntStream.range(0, kinds.size())
                .mapToObj(i -> constraint(mode, kinds.get(i), prefix + i))
                .collect(Collectors.joining(", "));
    }

    private static String constraint(String mode, Kind kind, String variable) {
        String registerClass = switch (kind) {
            case PREDICATE, I32 -> "r";
            case I64 -> "l";
            case F32 -> "f";
        };
        return "\"%s%s\"(%s%s)".formatted(mode, registerClass, kind == Kind.PREDICATE ? "(u32)" : "", variable);
    }

    @Override
    public String toString() {
        return "typedef unsigned int u32;\ntypedef unsigned long long u64;\ntypedef long long i64;\n\n"
                + String.join("\n", wrappers.values());
    }
}
