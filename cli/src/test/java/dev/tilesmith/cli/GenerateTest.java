package dev.tilesmith.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GenerateTest {
  @TempDir Path folder;

  @Test
  void writesAPlanAndASourceForEachOfItsKernels() throws IOException {
    Path out = folder.resolve("new/folder");
    Outcome.of(
            "generate hgrn --shape B=1,T=64,D=64 --arch SM_80 --target cuda --config SPLIT_TO_BLOCKS=512 --out",
            out)
        .done();
    for (String pass : new String[] {"forward", "backward"}) {
      JsonNode plan =
          new ObjectMapper().readTree(out.resolve("hgrn." + pass + ".plan.json").toFile());
      assertThat(plan.get("architecture").asText()).isEqualTo("sm_80");
      assertThat(plan.get("tensors").findValuesAsText("role")).contains("in", "out", "workspace");
      assertThat(plan.get("launches").findValuesAsText("kernel"))
          .hasSizeGreaterThan(1)
          .allSatisfy(
              kernel ->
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
    assertThat(
            Outcome.of("generate vector-add --shape N=64 --resources --config BLOCK=1024").done())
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
