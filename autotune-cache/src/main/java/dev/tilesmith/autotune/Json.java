package dev.tilesmith.autotune;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.exc.JacksonIOException;
import tools.jackson.core.json.JsonFactory;

/**
 * A JSON value that knows its line, with accessors that convert nothing. Jackson's own tree forgets lines, and loading
 * its mapper would slow the start of every process.
 */
record Json(String source, int line, @Nullable Object value) {
    static final JsonFactory FACTORY = JsonFactory.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .build();

    private record Members(Map<String, Json> byName) {}

    private record Elements(List<Json> list) {}

    static Json parse(String source, byte[] bytes) {
        try (JsonParser parser = FACTORY.createParser(ObjectReadContext.empty(), bytes)) {
            if (parser.nextToken() == null) {
                throw new CacheException.Damaged(source, 1, "the file is empty");
            }
            Json root = read(source, parser);
            if (parser.nextToken() != null) {
                throw read(source, parser).error("more text follows the end of the JSON");
            }
            return root;
        } catch (JacksonIOException e) {
            throw new CacheException.Damaged(source, 1, "not text: " + TuningException.summary(e));
        } catch (JacksonException e) {
            int line = e.getLocation() == null ? 1 : e.getLocation().getLineNr();
            // Jackson's asides name its own classes and settings.
            String problem =
                    e.getOriginalMessage().replaceAll("(: enable `| \\([^(]*(\\[Source|Feature|from `)).*", "");
            throw new CacheException.Damaged(source, line, "not valid JSON: " + problem);
        }
    }

    private static Json read(String source, JsonParser parser) {
        int line = parser.currentTokenLocation().getLineNr();
        Object value = switch (parser.currentToken()) {
            case START_OBJECT -> {
                Map<String, Json> members = new LinkedHashMap<>();
                for (String name = parser.nextName(); name != null; name = parser.nextName()) {
                    parser.nextToken();
                    members.put(name, read(source, parser));
                }
                yield new Members(members);
            }
            case START_ARRAY -> {
                List<Json> elements = new ArrayList<>();
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    elements.add(read(source, parser));
                }
                yield new Elements(elements);
            }
            case VALUE_STRING -> parser.getString();
            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> parser.getNumberValue();
            case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
            default -> null;
        };
        return new Json(source, line, value);
    }

    Json get(String name) {
        Json member = members().get(name);
        if (member == null) {
            throw error("the field \"" + name + "\" is missing");
        }
        return member;
    }

    void allowOnly(String... names) {
        List<String> known = List.of(names);
        members().forEach((name, member) -> {
            if (!known.contains(name)) {
                throw member.error("unknown field \"" + name + "\"; expected one of " + known);
            }
        });
    }

    <V> Map<String, V> map(Function<Json, V> accessor) {
        Map<String, V> map = new LinkedHashMap<>();
        members().forEach((name, member) -> map.put(name, accessor.apply(member)));
        return map;
    }

    List<Json> list() {
        return as(Elements.class, "a list").list();
    }

    String text() {
        return as(String.class, "text in quotes");
    }

    int integer() {
        return as(Integer.class, "a whole number of at most 32 bits");
    }

    double number() {
        return as(Number.class, "a number").doubleValue();
    }

    boolean flag() {
        return as(Boolean.class, "true or false");
    }

    CacheException error(String problem) {
        return new CacheException.Damaged(source, line, problem);
    }

    private Map<String, Json> members() {
        return as(Members.class, "an object").byName();
    }

    private <T> T as(Class<T> type, String expected) {
        if (value == null || !type.isInstance(value)) {
            throw error("expected " + expected);
        }
        return type.cast(value);
    }
}
