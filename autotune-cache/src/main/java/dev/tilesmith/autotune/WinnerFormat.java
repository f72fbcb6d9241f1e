package dev.tilesmith.autotune;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.groupingBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.PrettyPrinter;
import tools.jackson.core.util.DefaultIndenter;
import tools.jackson.core.util.DefaultPrettyPrinter;
import tools.jackson.core.util.Separators;

/** The JSON form of a set of winners, as docs/tuning.md describes it. */
final class WinnerFormat {
    private static final int VERSION = 1;
    private static final int MAX_MIB = 8;
    static final int MAX_BYTES = MAX_MIB << 20;

    /** The order of the file, which depends on its content alone. */
    static final Comparator<Winner> ORDER = comparing(
                    (Winner winner) -> winner.key().program())
            .thenComparing(winner -> new TreeMap<>(winner.key().values()).toString())
            .thenComparing(winner -> new TreeMap<>(winner.key().dtypes()).toString())
            .thenComparing(winner -> winner.key().shapeClass())
            .thenComparing(winner -> winner.platform().gpu())
            .thenComparing(winner -> winner.platform().nvrtc());

    private WinnerFormat() {}

    /** The bytes of a file, read no further than is needed to see that it is too large. */
    static byte[] readBytes(String source, InputStream in) throws IOException {
        byte[] bytes = in.readNBytes(MAX_BYTES + 1);
        if (bytes.length > MAX_BYTES) {
            throw new CacheException(source + " is over the limit of " + MAX_MIB + " MiB; remove it");
        }
        return bytes;
    }

    static Map<Winner.Slot, Winner> parse(String source, byte[] bytes) {
        Json root = Json.parse(source, bytes);
        Json format = root.get("format");
        if (format.integer() > VERSION) {
            throw new CacheException(source
                    + " has format "
                    + format.integer()
                    + ", and this release reads up to "
                    + VERSION
                    + "; upgrade Tilesmith");
        }
        if (format.integer() < 1) {
            throw format.error("there is no format " + format.integer());
        }
        root.allowOnly("format", "entries");
        Map<Winner.Slot, Winner> winners = new LinkedHashMap<>();
        for (Json entry : root.get("entries").list()) {
            entry.allowOnly("program", "key", "dtypes", "winners");
            var key = new TuningKey(
                    entry.get("program").text(),
                    entry.get("key").map(Json::integer),
                    entry.get("dtypes").map(Json::text),
                    "");
            for (Json json : entry.get("winners").list()) {
                Winner winner = parseWinner(key, json);
                if (winners.put(winner.slot(), winner) != null) {
                    throw json.error("a second winner for the same key, shape class, GPU and NVRTC");
                }
            }
        }
        return winners;
    }

    private static Winner parseWinner(TuningKey entry, Json json) {
        json.allowOnly("shape_class", "gpu", "nvrtc", "fingerprint", "search_space", "configuration", "ms", "complete");
        Json ms = json.get("ms");
        if (!Trial.isTime(ms.number())) {
            throw ms.error("expected a time in milliseconds");
        }
        return new Winner(
                inClass(entry, json.get("shape_class").text()),
                new Platform(json.get("gpu").text(), json.get("nvrtc").text()),
                new Signature(
                        json.get("fingerprint").text(), json.get("search_space").text()),
                json.get("configuration").map(Json::integer),
                ms.number(),
                json.get("complete").flag());
    }

    private static TuningKey inClass(TuningKey key, String shapeClass) {
        return new TuningKey(key.program(), key.values(), key.dtypes(), shapeClass);
    }

    static byte[] print(String target, Collection<Winner> winners) {
        Map<TuningKey, List<Winner>> entries = winners.stream()
                .sorted(ORDER)
                .collect(groupingBy(w -> inClass(w.key(), ""), LinkedHashMap::new, Collectors.toList()));
        var bytes = new ByteArrayOutputStream();
        try (JsonGenerator out = Json.FACTORY.createGenerator(new Indented(), bytes)) {
            out.writeStartObject();
            out.writeNumberProperty("format", VERSION);
            out.writeArrayPropertyStart("entries");
            for (Map.Entry<TuningKey, List<Winner>> entry : entries.entrySet()) {
                printEntry(out, entry.getKey(), entry.getValue());
            }
            out.writeEndArray();
            out.writeEndObject();
            out.writeRaw('\n');
        }
        if (bytes.size() > MAX_BYTES) {
            throw new CacheException(target + " would pass the limit of " + MAX_MIB + " MiB; clear the cache");
        }
        return bytes.toByteArray();
    }

    private static void printEntry(JsonGenerator out, TuningKey key, List<Winner> winners) {
        out.writeStartObject();
        out.writeStringProperty("program", key.program());
        printMap(out, "key", key.values(), out::writeNumberProperty);
        printMap(out, "dtypes", key.dtypes(), out::writeStringProperty);
        out.writeArrayPropertyStart("winners");
        for (Winner winner : winners) {
            out.writeStartObject();
            out.writeStringProperty("shape_class", winner.key().shapeClass());
            out.writeStringProperty("gpu", winner.platform().gpu());
            out.writeStringProperty("nvrtc", winner.platform().nvrtc());
            out.writeStringProperty("fingerprint", winner.signature().fingerprint());
            out.writeStringProperty("search_space", winner.signature().searchSpace());
            printMap(out, "configuration", winner.configuration(), out::writeNumberProperty);
            out.writeNumberProperty(
                    "ms",
                    BigDecimal.valueOf(winner.ms()).round(new MathContext(4)).doubleValue());
            out.writeBooleanProperty("complete", winner.complete());
            out.writeEndObject();
        }
        out.writeEndArray();
        out.writeEndObject();
    }

    static <V> void printMap(JsonGenerator out, String name, Map<String, V> map, BiConsumer<String, V> printMember) {
        out.writeObjectPropertyStart(name);
        map.forEach(printMember);
        out.writeEndObject();
    }

    private static final class Indented extends ObjectWriteContext.Base {
        @Override
        public PrettyPrinter getPrettyPrinter() {
            var indenter = new DefaultIndenter("  ", "\n");
            return new DefaultPrettyPrinter(Separators.createDefaultInstance()
                            .withObjectNameValueSpacing(Separators.Spacing.AFTER)
                            .withObjectEmptySeparator("")
                            .withArrayEmptySeparator(""))
                    .withObjectIndenter(indenter)
                    .withArrayIndenter(indenter);
        }
    }
}
