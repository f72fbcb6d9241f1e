package dev.tilesmith.cli;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.samples.Catalog;
import dev.tilesmith.samples.Problem;
import dev.tilesmith.samples.Sample;
import dev.tilesmith.samples.cases.ShapeList;
import dev.tilesmith.samples.cases.Suite;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.node.ObjectNode;

/** Which cases a command works on: one shape, or lines of a suite. */
final class Selection {
    @Parameters(
            arity = "0..1",
            paramLabel = "OP",
            description =
                    "An operator from 'tilesmith list', or your own: FILE.java[:NAME] or CLASS[:NAME]. With --suite, it keeps only that operator's cases.")
    private @Nullable String op;

    @Option(
            names = "--shape",
            paramLabel = "LIST",
            description = "Sizes and fields, such as B=2,T=512,D=128,dtype=f32,state.")
    private @Nullable String shape;

    @Option(names = "--suite", paramLabel = "FILE", description = "Cases, one JSON object a line.")
    private @Nullable Path suite;

    @Option(
            names = "--only",
            paramLabel = "PREFIX",
            split = ",",
            description = "Keeps the cases whose name starts with a PREFIX.")
    private List<String> prefixes = new ArrayList<>();

    @Option(names = "--seed", paramLabel = "N", description = "Of the random inputs. Default: 0.")
    private long seed;

    @Mixin
    private CallOptions options = new CallOptions();

    @Mixin
    private KernelFinder kernels = new KernelFinder();

    private @Nullable Sample found;

    /** A case that has been checked against its operator. */
    record Chosen(Suite.Line line, Problem problem) {
        String name() {
            return line.spec().name();
        }
    }

    KernelFinder kernels() {
        return kernels;
    }

    CallOptions options() {
        return options;
    }

    @Nullable
    Path suite() {
        return suite;
    }

    boolean namesCases() {
        return shape != null || suite != null || !prefixes.isEmpty();
    }

    Sample sample() {
        if (op == null) {
            throw new InputException("name an operator; 'tilesmith list' shows them");
        }
        if (found == null) {
            found = kernels.one(op);
        }
        return found;
    }

    /** The cases, all checked before any is run. */
    List<Chosen> cases() {
        if (suite != null) {
            return fromSuite(suite);
        }
        Sample sample = sample();
        if (shape == null && !sample.example().isEmpty()) {
            throw new InputException("give the sizes, as in --shape " + sample.example() + ", or a --suite");
        }
        if (!prefixes.isEmpty()) {
            throw new InputException("--only picks lines of a suite; leave it out, or use --suite");
        }
        ObjectNode fields = ShapeList.parse(sample.name(), Objects.requireNonNullElse(shape, ""));
        options.addTo(fields);
        return List.of(choose(Suite.Line.of(fields)));
    }

    private List<Chosen> fromSuite(Path file) {
        if (shape != null || !options.isEmpty()) {
            throw new InputException(
                    "a suite's lines give their own shapes and options; leave out --suite or the others");
        }
        List<Chosen> cases = new ArrayList<>();
        String wanted = op == null ? "" : sample().name();
        Suite.read(file, line -> {
            if ((wanted.isEmpty() || wanted.equalsIgnoreCase(line.spec().op()))
                    && (prefixes.isEmpty()
                            || prefixes.stream()
                                    .anyMatch(prefix ->
                                            Text.startsWith(line.spec().name(), prefix)))) {
                cases.add(choose(line));
            }
        });
        if (cases.isEmpty()) {
            throw new InputException("no case of " + file + " is selected; check the operator and --only");
        }
        for (String prefix : prefixes) {
            if (cases.stream().noneMatch(chosen -> Text.startsWith(chosen.name(), prefix))) {
                throw new InputException("'" + prefix + "' in --only selects no case of " + file + "; check the name");
            }
        }
        return cases;
    }

    private Chosen choose(Suite.Line line) {
        Sample sample = op == null ? Catalog.get(line.spec().op()) : sample();
        return new Chosen(line, new Problem(sample, line.spec(), seed));
    }
}
