package dev.tilesmith.cli.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tilesmith.codegen.Target;
import dev.tilesmith.plan.Digest;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.runtime.files.AtomicFile;
import dev.tilesmith.samples.hgrn.Hgrn;
import dev.tilesmith.samples.linear.Dplr;
import dev.tilesmith.samples.linear.Gla;
import dev.tilesmith.samples.linear.Iplr;
import dev.tilesmith.samples.m2rnn.M2rnn;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;

/**
 * The folder that pip installs. Plans and cubins are named by digests, and there is no index, so adding to a package is
 * writing more files.
 */
final class TorchPackage {
    private static final String NAME = "tilesmith_ops", LOCK = ".tilesmith-export";
    private static final JsonMapper JSON = JsonMapper.shared();
    private static final List<String> LOADER = List.of(
            "__init__.py",
            "_driver.py",
            "_expressions.py",
            "_operator.py",
            "_plans.py",
            "_program.py",
            "_signature.py",
            "functions.py",
            "py.typed");

    /** Always described, so that their functions can name the command that exports them. */
    private static final List<Operator> WITH_FUNCTIONS =
            List.of(Hgrn.OPERATOR, Gla.OPERATOR, Iplr.OPERATOR, Dplr.OPERATOR, M2rnn.OPERATOR);

    private final Path folder;
    private final Path module;
    private final Map<Path, String> signatures = new LinkedHashMap<>();

    /** Refuses a folder that holds other files, or plans that these operators could not run. */
    TorchPackage(Path folder, Collection<Operator> operators) {
        this.folder = folder;
        module = folder.resolve(NAME);
        Stream.concat(WITH_FUNCTIONS.stream(), operators.stream())
                .forEach(operator -> signatures.put(
                        module.resolve("operators", operator.name() + ".json"), SignatureFile.toJson(operator)));
        try {
            check();
        } catch (IOException e) {
            throw new InputException("cannot export to " + folder + ": " + e + "; check the path", e);
        }
    }

    static String digest(String text) {
        return Digest.of(text, 10);
    }

    private void check() throws IOException {
        if (Files.exists(folder) && !Files.exists(folder.resolve(LOCK))) {
            if (!Files.isDirectory(folder) || !list(folder).isEmpty()) {
                throw new InputException(
                        folder + " is neither empty nor an earlier export; name another folder with --out");
            }
        }
        for (Map.Entry<Path, String> signature : signatures.entrySet()) {
            Path file = signature.getKey();
            if (Files.exists(file) && !read(file).equals(JSON.readTree(signature.getValue()))) {
                throw new InputException(file + " describes another version of the operator; export to a new folder");
            }
        }
    }

    /**
     * Writes cubins before the plans that name them, so that the package works at every moment.
     *
     * @param plans by the name of their variant
     */
    void write(Target target, Map<String, ArrayNode> plans, Map<String, byte[]> cubins) {
        try {
            Files.createDirectories(folder);
            try (FileChannel lock = FileChannel.open(
                            folder.resolve(LOCK), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
                    FileLock _ = lock.lock()) {
                copy("pyproject.toml");
                for (String file : LOADER) {
                    copy(NAME + "/" + file);
                }
                for (var signature : signatures.entrySet()) {
                    write(signature.getKey(), signature.getValue().getBytes(UTF_8));
                }
                for (var cubin : cubins.entrySet()) {
                    write(module.resolve("cubins", cubin.getKey()), cubin.getValue());
                }
                for (var variant : plans.entrySet()) {
                    String file = digest(target.architecture() + " " + variant.getKey()) + ".json";
                    write(
                            module.resolve("plans", file),
                            PlanFile.text(variant.getValue()).getBytes(UTF_8));
                }
                removeUnusedCubins();
            }
        } catch (IOException e) {
            throw new UncheckedIOException("cannot export to " + folder + ": " + e, e);
        }
    }

    /** A variant that is exported again may have other kernels now. */
    private void removeUnusedCubins() throws IOException {
        Set<String> used = new HashSet<>();
        for (Path file : list(module.resolve("plans"))) {
            if (file.toString().endsWith(".json")) {
                used.addAll(read(file).findValuesAsString("cubin"));
            }
        }
        for (Path file : list(module.resolve("cubins"))) {
            String name = file.getFileName().toString();
            if (name.endsWith(".cubin") && !used.contains(name)) {
                Files.delete(file);
            }
        }
    }

    private static JsonNode read(Path file) throws IOException {
        try {
            return JSON.readTree(Files.readAllBytes(file));
        } catch (JacksonException e) {
            throw new InputException(file + " is not valid JSON; remove it, and export again", e);
        }
    }

    private void copy(String resource) throws IOException {
        try (InputStream in = TorchPackage.class.getResourceAsStream("python/" + resource)) {
            write(folder.resolve(resource), Objects.requireNonNull(in, resource).readAllBytes());
        }
    }

    private static void write(Path file, byte[] bytes) throws IOException {
        Files.createDirectories(file.getParent());
        AtomicFile.write(file, sink -> sink.write(ByteBuffer.wrap(bytes)));
    }

    private static List<Path> list(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.toList();
        }
    }
}
