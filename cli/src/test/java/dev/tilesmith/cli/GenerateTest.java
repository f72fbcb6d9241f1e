package dev.tilesmith.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.plan.Plan;
import dev.tilesmith.samples.Pass;
import dev.tilesmith.samples.Problem;
import dev.tilesmith.samples.cases.Case;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;

class GenerateTest {
    @TempDir
    Path folder;

    @Test
    void writesAPlanAndASourceForEachOfItsKernels() throws IOException {
        Path out = folder.resolve("new/folder");
        // With few channels, HGRN can split a sequence, which takes a workspace and a second kernel.
        String shape = "B=1,T=64,D=64";
        Pass forward = Problem.of(Case.parse("hgrn", shape), 0).passes().getFirst();
        Plan split = forward.program().traceAll(forward.binding().specialization()).stream()
                .filter(plan -> plan.launches().size() > 1)
                .findFirst()
                .orElseThrow();
        Outcome.of(
                        "generate hgrn --arch SM_80 --target cuda --shape",
                        shape,
                        "--config",
                        Text.pairs(split.configuration()),
                        "--out",
                        out)
                .done();
        for (String pass : new String[] {"forward", "backward"}) {
            JsonNode plan = new ObjectMapper()
                    .readTree(out.resolve("hgrn." + pass + ".plan.json").toFile());
            assertThat(plan.get("architecture").asString()).isEqualTo("sm_80");
            assertThat(plan.get("tensors").findValuesAsString("role")).contains("in", "out", "workspace");
            assertThat(plan.get("launches").findValuesAsString("kernel"))
                    .hasSizeGreaterThan(1)
                    .allSatisfy(kernel ->
                            assertThat(out.resolve(kernel + ".cu")).content().contains("__global__", kernel));
        }
    }

    @Test
    void aNewBatchOrLengthGivesTheSameSource() {
        assertThat(Outcome.of("generate hgrn --shape B=1,T=64,D=64").done())
                .contains("__global__")
                .isEqualTo(Outcome.of("generate hgrn --shape B=7,T=1001,D=64").done());
    }

    @Test
    void showsTheTileIrAndTheResourcesOfEachConfiguration() {
        assertThat(Outcome.of("generate matmul --shape M=64,N=64,K=64 --ir").done())
                .contains("mma", "shared ")
                .doesNotContain("__global__");
        assertThat(Outcome.of("generate vector-add --shape N=64 --resources --config BLOCK=1024")
                        .done())
                .containsPattern("vector_add\\w* +\\d+ +\\d+ +0 B +0 B +.*BLOCK=1024")
                .doesNotContain("BLOCK=2048");
    }

    @Test
    void aFileInPlaceOfTheFolderIsRefused() throws IOException {
        Path file = Files.writeString(folder.resolve("file"), "precious");
        Outcome.of("generate vector-add --shape N=64 --out", file).refused("cannot make the folder");
        assertThat(file).hasContent("precious");
    }
}
