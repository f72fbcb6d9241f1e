package dev.tilesmith.autotune;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.tilesmith.autotune.Trial.Status;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;

/**
 * The trials of an unfinished sweep, one JSON object a line. It only saves time, so a line that cannot be read, such as
 * the last one after a kill, is a trial to be made again.
 */
final class Journal {
    private static final int VERSION = 1;
    private static final String FOLDER = "sweeps";
    private static final String SUFFIX = ".jsonl";

    private final Path file;
    private final Tunable<?> tunable;

    Journal(Path cacheFolder, Winner.Slot slot, Tunable<?> tunable) {
        UUID name = UUID.nameUUIDFromBytes((slot + tunable.workload()).getBytes(UTF_8));
        this.file = cacheFolder.resolve(FOLDER).resolve(name + SUFFIX);
        this.tunable = tunable;
    }

    /** The trials of those configurations whose kernels have not changed since. */
    Map<Map<String, Integer>, Trial> read(List<Map<String, Integer>> configurations) {
        Map<Map<String, Integer>, Trial> trials = new HashMap<>();
        for (String line : lines()) {
            try {
                Json json = Json.parse(file.toString(), line.getBytes(UTF_8));
                Trial trial = parse(json);
                if (json.get("format").integer() == VERSION
                        && configurations.contains(trial.configuration())
                        && json.get("fingerprint").text().equals(fingerprint(trial))
                        && trial.samples().stream().allMatch(Trial::isTime)) {
                    trials.put(trial.configuration(), trial);
                }
            } catch (CacheException unreadable) {
                // That configuration is tried again.
            }
        }
        return trials;
    }

    private List<String> lines() {
        try {
            return new String(WinnerFile.readBytes(file), UTF_8).lines().toList();
        } catch (CacheException absent) {
            return List.of();
        }
    }

    private static Trial parse(Json json) {
        List<Double> samples =
                json.get("samples").list().stream().map(Json::number).toList();
        return new Trial(
                json.get("configuration").map(Json::integer),
                samples.isEmpty() ? Status.REJECTED : Status.TIMED,
                samples,
                json.get("resources").map(Json::integer),
                json.get("reason").text());
    }

    void append(Trial trial) {
        var line = new ByteArrayOutputStream();
        line.write('\n'); // In front, so that a torn line does not spoil this one.
        try (JsonGenerator out = Json.FACTORY.createGenerator(ObjectWriteContext.empty(), line)) {
            out.writeStartObject();
            out.writeNumberProperty("format", VERSION);
            out.writeStringProperty("fingerprint", fingerprint(trial));
            WinnerFormat.printMap(out, "configuration", trial.configuration(), out::writeNumberProperty);
            out.writeArrayPropertyStart("samples");
            trial.samples().forEach(out::writeNumber);
            out.writeEndArray();
            WinnerFormat.printMap(out, "resources", trial.resources(), out::writeNumberProperty);
            out.writeStringProperty("reason", trial.reason());
            out.writeEndObject();
        }
        try {
            Files.createDirectories(file.getParent());
            Files.write(file, line.toByteArray(), CREATE, APPEND);
        } catch (IOException e) {
            // Storing the winner will warn of this folder.
        }
    }

    void delete() {
        file.toFile().delete();
    }

    static void deleteAll(Path cacheFolder) {
        File[] files = cacheFolder.resolve(FOLDER).toFile().listFiles((_, name) -> name.endsWith(SUFFIX));
        for (File each : files == null ? new File[0] : files) {
            each.delete();
        }
    }

    private String fingerprint(Trial trial) {
        return tunable.signature(trial.configuration()).fingerprint();
    }
}
