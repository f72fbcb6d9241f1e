package dev.tilesmith.runtime.safetensors;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.InputException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.io.JsonStringEncoder;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The JSON at the start of a safetensors file, which says where each tensor lies after it. */
record Header(List<Entry> entries, Map<String, String> metadata) {
    static final String METADATA = "__metadata__";
    static final int MOST_BYTES = 16 << 20;
    static final int MOST_AXES = 32;

    private static final List<DType> TYPES = List.of(DType.BF16, DType.F16, DType.F32, DType.I32, DType.I64);
    private static final JsonMapper JSON = new JsonMapper(JsonFactory.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .streamReadConstraints(
                    StreamReadConstraints.builder().maxNestingDepth(8).build())
            .build());

    /** A tensor, with the range of bytes that it takes after the header. */
    record Entry(String name, DType dtype, List<Long> shape, long begin, long end) {}

    /** Parses a header that {@code dataBytes} bytes follow. */
    static Header parse(byte[] json, long dataBytes) {
        JsonNode root;
        try {
            root = JSON.readTree(new String(json, StandardCharsets.UTF_8));
        } catch (JacksonException e) {
            throw damaged("its header is not valid JSON: " + quote(e.getOriginalMessage()));
        }
        if (!root.isObject()) {
            throw damaged("its header is not a JSON object");
        }
        List<Entry> entries = new ArrayList<>();
        for (var field : root.properties()) {
            if (!field.getKey().equals(METADATA)) {
                entries.add(entry(field.getKey(), field.getValue()));
            }
        }
        requireTiling(entries, dataBytes);
        return new Header(entries, metadata(root.path(METADATA)));
    }

    private static Map<String, String> metadata(JsonNode node) {
        boolean absent = node.isMissingNode() || node.isNull();
        if (!absent && !(node.isObject() && node.valueStream().allMatch(JsonNode::isString))) {
            throw damaged("its metadata is not an object of strings");
        }
        Map<String, String> metadata = new LinkedHashMap<>();
        node.properties()
                .forEach(field -> metadata.put(field.getKey(), field.getValue().asString()));
        return Collections.unmodifiableMap(metadata);
    }

    private static Entry entry(String name, JsonNode node) {
        String tensor = "tensor " + quote(name);
        if (!node.path("dtype").isString()) {
            throw damaged(tensor + " has no dtype");
        }
        String typeName = node.path("dtype").asString();
        DType dtype = TYPES.stream()
                .filter(type -> type.name().equals(typeName))
                .findFirst()
                .orElseThrow(() -> new InputException(
                        "%s has dtype %s: convert it to one of %s".formatted(tensor, quote(typeName), TYPES)));
        List<Long> shape = counts(node.path("shape"), tensor + " has no valid shape");
        List<Long> range = counts(node.path("data_offsets"), tensor + " has no valid data_offsets");
        if (shape.size() > MOST_AXES) {
            throw new InputException(tensor + " has " + shape.size() + " axes; the limit is " + MOST_AXES);
        }
        if (range.size() != 2 || range.getLast() - range.getFirst() != bytes(dtype, shape, tensor)) {
            throw damaged(tensor + " has data_offsets that do not match " + dtype + shape);
        }
        return new Entry(name, dtype, shape, range.getFirst(), range.getLast());
    }

    private static List<Long> counts(JsonNode array, String complaint) {
        if (!array.isArray()
                || !array.valueStream()
                        .allMatch(n -> n.isIntegralNumber() && n.canConvertToLong() && n.asLong() >= 0)) {
            throw damaged(complaint);
        }
        return array.valueStream().map(JsonNode::asLong).toList();
    }

    private static long bytes(DType dtype, List<Long> shape, String tensor) {
        try {
            return shape.stream().reduce((long) dtype.bytes(), Math::multiplyExact);
        } catch (ArithmeticException e) {
            throw damaged(tensor + " has the impossible shape " + shape);
        }
    }

    /** The format has no gaps or overlaps, which also bounds the tensors by the file's size. */
    private static void requireTiling(List<Entry> entries, long dataBytes) {
        Comparator<Entry> position = Comparator.comparingLong(Entry::begin).thenComparingLong(Entry::end);
        long end = 0;
        for (Entry entry : entries.stream().sorted(position).toList()) {
            if (entry.begin() != end) {
                throw damaged("tensor " + quote(entry.name()) + " overlaps another or leaves a gap");
            }
            end = entry.end();
        }
        if (end != dataBytes) {
            throw damaged("its tensors take " + end + " bytes, but " + dataBytes + " follow the header");
        }
    }

    /** The JSON, padded with spaces so that the data starts on a multiple of 8 bytes. */
    byte[] toBytes() {
        ObjectNode root = JSON.createObjectNode();
        if (!metadata.isEmpty()) {
            metadata.forEach(root.putObject(METADATA)::put);
        }
        for (Entry entry : entries) {
            ObjectNode node =
                    root.putObject(entry.name()).put("dtype", entry.dtype().name());
            entry.shape().forEach(node.putArray("shape")::add);
            node.putArray("data_offsets").add(entry.begin()).add(entry.end());
        }
        byte[] json = JSON.writeValueAsBytes(root);
        byte[] padded = Arrays.copyOf(json, Math.ceilDiv(json.length, 8) * 8);
        Arrays.fill(padded, json.length, padded.length, (byte) ' ');
        return padded;
    }

    static InputException damaged(String cause) {
        return new InputException("damaged or not in the safetensors format, as " + cause + "; save or copy it again");
    }

    /** Text from the file, made fit for a one-line message. */
    private static String quote(String text) {
        String cut = text.length() > 80 ? text.substring(0, 80) + "..." : text;
        return "'" + new String(JsonStringEncoder.getInstance().quoteAsCharArray(cut)) + "'";
    }
}
