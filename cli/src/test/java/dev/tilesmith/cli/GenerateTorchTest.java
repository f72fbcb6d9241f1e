package dev.tilesmith.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GenerateTorchTest {
    private static final String EXPORT = "generate hgrn --target torch --exact --config default --shape B=1,T=8,D=";

    @TempDir
    Path out;

    @Test
    void addsToAnEarlierExport() throws IOException {
        assertThat(Outcome.of(EXPORT + "8 --out", out).done()).contains("3 variants", "pip install");
        List<String> first = names(out.resolve("tilesmith_ops/cubins"));
        Outcome.of(EXPORT + "8 --arch sm_80 --out", out).done();
        assertThat(names(out.resolve("tilesmith_ops/plans"))).hasSize(6);
        assertThat(names(out.resolve("tilesmith_ops/cubins")))
                .containsAll(first)
                .hasSize(2 * first.size());
    }

    @Test
    void aSlicedCaseNeedsNoKernelsOfItsOwn() throws IOException {
        Outcome.of(EXPORT + "12 --out", out).done();
        List<String> dense = names(out.resolve("tilesmith_ops/cubins"));
        Outcome.of(EXPORT + "12,sliced --out", out).done();
        assertThat(names(out.resolve("tilesmith_ops/cubins"))).hasSameElementsAs(dense);
    }

    @Test
    void writesEveryFileOfTheLoader() throws IOException {
        Outcome.of(EXPORT + "8 --out", out).done();
        Path sources = Path.of("src/main/resources/dev/tilesmith/cli/export/python/tilesmith_ops");
        assertThat(names(out.resolve("tilesmith_ops")))
                .containsAll(names(sources).stream()
                        .filter(name -> name.contains(".py"))
                        .toList());
        assertThat(out.resolve("pyproject.toml")).content().contains("tilesmith-ops");
    }

    @Test
    void leavesAnotherProjectAlone() throws IOException {
        Files.writeString(out.resolve("pyproject.toml"), "mine");
        Outcome.of(EXPORT + "8 --out", out).refused("neither empty nor an earlier export");
        Outcome.of(EXPORT + "8 --out", out.resolve("pyproject.toml")).refused("name another folder");
        assertThat(names(out)).containsExactly("pyproject.toml");
        assertThat(out.resolve("pyproject.toml")).hasContent("mine");
    }

    @Test
    void refusesToMixVersionsOfAnOperator() throws IOException {
        Outcome.of(EXPORT + "8 --out", out).done();
        Path signature = out.resolve("tilesmith_ops/operators/hgrn.json");
        Files.writeString(signature, Files.readString(signature).replace("\n", "\r\n"));
        Outcome.of(EXPORT + "8 --out", out).done();
        Files.writeString(signature, Files.readString(signature).replace("\"ht\"", "\"state\""));
        Outcome.of(EXPORT + "16 --out", out).refused("another version");
        Files.writeString(signature, "{");
        Outcome.of(EXPORT + "16 --out", out).refused("not valid JSON");
        assertThat(names(out.resolve("tilesmith_ops/plans"))).hasSize(3);
    }

    @Test
    void refusesOptionsThatDoNotGoTogether() {
        Outcome.of(EXPORT + "8").refused("--out");
        Outcome.of("generate hgrn --shape B=1,T=8,D=8 --exact").refused("--target torch");
    }

    private static List<String> names(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.map(file -> file.getFileName().toString()).toList();
        }
    }
}
