package dev.tilesmith.samples.cases;

import dev.tilesmith.plan.InputException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import java.util.function.Consumer;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.exc.UnexpectedEndOfInputException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Reads a file of cases, one JSON object a line. */
public final class Suite {
    public static final int MAX_BYTES = 16 << 20;
    public static final int MAX_CASES = 10_000;

    /** Times that a line may give for comparison. */
    private static final List<String> TIMES = List.of("original_ms", "best_ms", "floor_ms", "target_ms");

    /** The rest of what is said about a case rather than being part of it, by us or by others. */
    private static final List<String> REMARKS =
            List.of("best_peer", "ms", "device", "configuration", "workspace_bytes", "peak_bytes");

    /** A case, with the fields it was read from. */
    public record Line(Case spec, ObjectNode fields) {
        public static Line of(ObjectNode fields) {
            for (String name : TIMES) {
                double time = fields.path(name).doubleValue(0);
                if (fields.hasNonNull(name) && !(time > 0 && Double.isFinite(time))) {
                    throw new InputException(name + " must be a positive number or null");
                }
            }
            return new Line(CaseReader.read(fields.deepCopy().remove(TIMES).remove(REMARKS)), fields);
        }

        /** A time such as {@code best_ms}, if the line gives it. */
        public OptionalDouble time(String name) {
            return fields.hasNonNull(name) ? OptionalDouble.of(fields.get(name).doubleValue()) : OptionalDouble.empty();
        }
    }

    private Suite() {}

    /**
     * Reads a whole suite.
     *
     * @param check may refuse a case with an {@link InputException}, to which its line is added
     */
    public static List<Line> read(Path file, Consumer<Line> check) {
        JsonMapper json = JsonMapper.builder()
                .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                .disable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                .build();
        List<Line> lines = new ArrayList<>();
        int number = 1;
        try (JsonParser parser = json.createParser(bytes(file))) {
            try {
                for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                    number = parser.currentTokenLocation().getLineNr();
                    if (token != JsonToken.START_OBJECT) {
                        throw new InputException("expected a JSON object; write one {...} a line");
                    }
                    if (lines.size() == MAX_CASES) {
                        throw new InputException("over the limit of " + MAX_CASES + " cases; split the file");
                    }
                    lines.add(Line.of(json.readTree(parser).asObject()));
                    check.accept(lines.getLast());
                }
            } catch (JacksonException e) {
                // Within an object, the fault may show only on the next line: name the object's own.
                boolean between = parser.streamReadContext().inRoot();
                throw error(file, between ? parser.currentLocation().getLineNr() : number, describe(e), e);
            } catch (InputException e) {
                throw error(file, number, String.valueOf(e.getMessage()), e);
            }
        } catch (JacksonException e) {
            throw error(file, 1, describe(e), e);
        } catch (NoSuchFileException e) {
            throw new InputException("cannot read " + file + ": no such file; check the path", e);
        } catch (AccessDeniedException e) {
            throw new InputException("cannot read " + file + ": permission denied", e);
        } catch (IOException e) {
            throw new InputException("cannot read " + file + " as a suite: " + e.getMessage(), e);
        }
        if (lines.isEmpty()) {
            throw new InputException(file + " has no cases; write one JSON object a line");
        }
        return List.copyOf(lines);
    }

    private static byte[] bytes(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw new InputException(file + " is over the limit of 16 MiB for a suite; split it");
            }
            return bytes;
        }
    }

    private static String describe(JacksonException e) {
        String cause = e instanceof UnexpectedEndOfInputException
                ? "the file ends inside this object"
                : e.getOriginalMessage().lines().findFirst().orElse("");
        // Jackson's asides are for programmers.
        return "not JSON: "
                + cause.replaceFirst("(: enable `|: maybe a \\(non-standard| \\([^(]*(\\[Source|from `)).*", "");
    }

    private static InputException error(Path file, int line, String problem, Exception cause) {
        return new InputException(file + ", line " + line + ": " + problem, cause);
    }
}
