package dev.tilesmith.samples.cases;

import dev.tilesmith.plan.InputException;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Turns a list such as {@code B=2,T=512,gates=gk+gv,heads.q=1,state} into a suite line. */
public final class ShapeList {
    private static final JsonNodeFactory JSON = JsonNodeFactory.instance;
    private static final Pattern ITEM = Pattern.compile("([\\w-]+)(?:\\.([\\w-]+))?(?:=([^=]+))?");
    private static final Pattern WHOLE = Pattern.compile("[+-]?\\d{1,18}");
    private static final Pattern NUMBER = Pattern.compile("[+-]?(\\d++\\.?\\d*+|\\.\\d+)(e[+-]?\\d+)?");
    private static final Set<String> LISTS = Set.of("gates", "lengths", "with");

    private ShapeList() {}

    public static ObjectNode parse(String op, String shape) {
        ObjectNode line = JSON.objectNode().put("op", op);
        String tight = shape.replaceAll("[\\h\\v]+", " ").replaceAll(" ?([=+.]) ?", "$1");
        for (String item : tight.split("[, ]", -1)) {
            if (!item.isEmpty()) {
                add(line, item);
            }
        }
        return line;
    }

    private static void add(ObjectNode line, String item) {
        Matcher parts = ITEM.matcher(item.toLowerCase(Locale.ROOT));
        if (!parts.matches() || WHOLE.matcher(parts.group(1)).matches()) {
            throw new InputException("cannot read '" + item + "' in the shape; write NAME=VALUE, as in B=2,T=512");
        }
        String field = CaseReader.fieldName(parts.group(1)), member = parts.group(2);
        String text = parts.group(3) == null ? "true" : parts.group(3);
        JsonNode value = LISTS.contains(field) ? list(text) : value(text);
        boolean repeated = member == null
                ? line.replace(field, value) != null
                : (line.has(field) && !line.get(field).isObject())
                        || line.withObjectProperty(field).replace(member, value) != null;
        if (repeated) {
            throw new InputException("the shape gives " + field + " twice; remove one");
        }
    }

    private static JsonNode list(String text) {
        var list = JSON.arrayNode();
        for (String element : text.split("\\+", -1)) {
            list.add(value(element));
        }
        return list;
    }

    private static JsonNode value(String text) {
        if (WHOLE.matcher(text).matches()) {
            return JSON.numberNode(Long.parseLong(text));
        }
        if (NUMBER.matcher(text).matches()) {
            return JSON.numberNode(Double.parseDouble(text));
        }
        return text.equals("true") || text.equals("false")
                ? JSON.booleanNode(text.equals("true"))
                : JSON.stringNode(text);
    }
}
