package dev.tilesmith.samples.cases;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.Binding;
import dev.tilesmith.plan.InputException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** Reads the fields of a suite line. Names and words may be in any letter case. */
public final class CaseReader {
    private static final List<String> FIELDS = List.of(
            "name",
            "op",
            "lengths",
            "heads",
            "gates",
            "with",
            "decay",
            "key-bias",
            "dtype",
            "dtypes",
            "state",
            "backward",
            "sliced",
            "options");
    private static final List<DType> FLOATS = List.of(DType.BF16, DType.F16, DType.F32);
    private static final List<DType> TYPES = List.of(DType.BF16, DType.F16, DType.F32, DType.I32, DType.I64);
    private static final String HEAD_FIRST = "head-first";
    private static final int LONGEST_SIZE_NAME = 2;
    private static final int LONGEST_QUOTE = 40;

    private final Map<String, JsonNode> fields = new LinkedHashMap<>();

    private CaseReader(JsonNode line) {
        for (var field : line.properties()) {
            String name = fieldName(field.getKey());
            if (name.length() > LONGEST_SIZE_NAME
                    && !FIELDS.contains(name)
                    && !field.getValue().isNumber()) {
                throw new InputException("there is no field '%s'; use sizes such as B and T, and %s"
                        .formatted(shorten(word(field.getKey())), String.join(", ", FIELDS)));
            }
            if (fields.put(name, field.getValue()) != null) {
                throw new InputException(name + " is given twice; remove one");
            }
        }
    }

    /** The case that a JSON object describes. Whether its operator takes it is not checked here. */
    public static Case read(JsonNode line) {
        return new CaseReader(line).read();
    }

    /** Sizes are spelled in upper case, and all else in lower case. */
    static String fieldName(String spelling) {
        String name = word(spelling);
        return FIELDS.contains(name) ? name : name.toUpperCase(Locale.ROOT);
    }

    /** Whether a case can give a size of this name. */
    public static boolean canBeSize(String name) {
        return !FIELDS.contains(word(name)) && !name.contains(".");
    }

    private Case read() {
        if (!fields.containsKey("op")) {
            throw new InputException("the operator is not named; add a field such as \"op\": \"hgrn\"");
        }
        String op = word(field("op", CaseReader::text, ""));
        Map<String, Long> sizes = new LinkedHashMap<>();
        fields.keySet().stream()
                .filter(name -> !FIELDS.contains(name))
                .forEach(name -> sizes.put(name, field(name, CaseReader::size, 0L)));
        List<Long> lengths = list("lengths", CaseReader::size);
        if (fields.containsKey("lengths") && (lengths.isEmpty() || sizes.containsKey("B") || sizes.containsKey("T"))) {
            throw new InputException("give either B and T, or lengths with at least one sequence");
        }
        Map<String, Float> scalars = new LinkedHashMap<>();
        Set<String> flags = new LinkedHashSet<>();
        map("options", (_, value) -> value).forEach((name, value) -> {
            if (!value.isBoolean()) {
                scalars.put(name, (float) number(name, value));
            } else if (value.booleanValue()) {
                flags.add(name);
            }
        });
        boolean headFirst = flags.remove(HEAD_FIRST);
        String shape = sizes.values().stream().map(String::valueOf).collect(Collectors.joining("x"));
        return new Case(
                field("name", CaseReader::text, op + "-" + shape),
                op,
                Collections.unmodifiableSet(fields.keySet()),
                Collections.unmodifiableMap(sizes),
                lengths,
                map("heads", CaseReader::size),
                list("gates", (name, value) -> word(text(name, value))),
                list("with", (name, value) -> word(text(name, value))),
                field("decay", (name, value) -> choice(name, value, List.of(Decay.values())), Decay.USUAL),
                field("key-bias", CaseReader::number, 0.0),
                field("dtype", (name, value) -> choice(name, value, FLOATS), DType.BF16),
                map("dtypes", (name, value) -> choice(name, value, TYPES)),
                field("state", CaseReader::truth, false),
                field("backward", CaseReader::truth, true),
                field("sliced", CaseReader::truth, false),
                headFirst,
                Collections.unmodifiableMap(scalars),
                Collections.unmodifiableSet(flags));
    }

    private <T> T field(String name, BiFunction<String, JsonNode, T> reader, T absent) {
        JsonNode value = fields.get(name);
        return value == null ? absent : reader.apply(name, value);
    }

    private <T> List<T> list(String name, BiFunction<String, JsonNode, T> reader) {
        List<T> elements = new ArrayList<>();
        JsonNode list = fields.get(name);
        if (list != null) {
            require(list.isArray(), name, list, "a list");
            list.forEach(element -> elements.add(reader.apply("each of " + name, element)));
        }
        return List.copyOf(elements);
    }

    private <T> Map<String, T> map(String name, BiFunction<String, JsonNode, T> reader) {
        Map<String, T> members = new LinkedHashMap<>();
        JsonNode object = fields.get(name);
        if (object != null) {
            require(object.isObject(), name, object, "given by name, as " + name + ".NAME or an object");
            for (var member : object.properties()) {
                String key = word(member.getKey());
                if (members.put(key, reader.apply(name + "." + key, member.getValue())) != null) {
                    throw new InputException(name + "." + key + " is given twice; remove one");
                }
            }
        }
        return Collections.unmodifiableMap(members);
    }

    private static long size(String name, JsonNode value) {
        require(
                value.canConvertToLong() && value.longValue() >= 0 && value.longValue() <= Binding.MAX_DIMENSION,
                name,
                value,
                "a whole number from 0 to " + Binding.MAX_DIMENSION);
        return value.longValue();
    }

    private static double number(String name, JsonNode value) {
        require(value.floatValueOpt().isPresent(), name, value, "a finite number");
        return value.doubleValue();
    }

    private static boolean truth(String name, JsonNode value) {
        require(value.isBoolean(), name, value, "true or false");
        return value.booleanValue();
    }

    private static String text(String name, JsonNode value) {
        require(value.isString(), name, value, "text");
        return value.stringValue().strip();
    }

    private static <T extends Enum<T>> T choice(String name, JsonNode value, List<T> choices) {
        List<String> words = choices.stream().map(choice -> word(choice.name())).toList();
        int index = words.indexOf(word(value.stringValue("")));
        require(index >= 0, name, value, "one of " + String.join(", ", words));
        return choices.get(index);
    }

    private static void require(boolean holds, String name, JsonNode value, String expected) {
        if (!holds) {
            throw new InputException(name + " is " + shorten(value.toString()) + " but must be " + expected);
        }
    }

    private static String word(String text) {
        return text.strip().toLowerCase(Locale.ROOT);
    }

    private static String shorten(String text) {
        return text.length() <= LONGEST_QUOTE ? text : text.substring(0, LONGEST_QUOTE) + "...";
    }
}
