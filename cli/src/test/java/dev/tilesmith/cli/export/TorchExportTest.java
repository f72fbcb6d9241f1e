package dev.tilesmith.cli.export;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.autotune.Signature;
import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.autotune.Winner;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.plan.Plan;
import dev.tilesmith.runtime.MadeUpWinners;
import dev.tilesmith.samples.Pass;
import dev.tilesmith.samples.Problem;
import dev.tilesmith.samples.cases.Case;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;

class TorchExportTest {
    private static final String GPU = "Test GPU", FORWARD = ",backward=false";

    @TempDir
    Path cacheFolder;

    @TempDir
    Path out;

    @Test
    void variesStatesOffsetsScalarsAndSavingButKeepsGatesAndFlags() {
        List<Pass> passes =
                problem("gla", "B=3,T=9,H=2,K=16,V=16,gates=gk,options.reverse").passes();
        for (Pass pass : passes) {
            // Forward: h0 and saving; backward: h0 and dht. Both: scale, and three kinds of offsets.
            assertThat(Variants.of(pass, true).keySet())
                    .hasSize(2 * 2 * 2 * 3)
                    .contains(Variants.name(pass))
                    .allMatch(name -> name.contains(" gk:bf16") && name.contains(" reverse"))
                    .noneMatch(name -> name.contains(" gv:"));
        }
        assertThat(Variants.of(passes.getFirst(), false).keySet())
                .hasSize(12)
                .noneMatch(name -> name.contains("checkpoints"));
    }

    @Test
    void keepsAPlanForEachWinnerAndLendsItToOtherVariants() throws IOException {
        String tuned = "B=8,T=100,D=24", other = "B=1,T=5000,D=24";
        store(winner("hgrn", tuned, last("hgrn", tuned)));
        store(winner("hgrn", other, Map.of()));
        JsonNode plans = export("hgrn", "lengths=1+2,D=24,state,dtypes.h0=bf16", "test gpu");
        assertThat(plans).hasSize(2);
        assertThat(plans.at("/0/tuned_for")).hasToString("[{\"sequences\":1,\"length\":8192}]");
        assertThat(plans.at("/1/tuned_for")).hasToString("[{\"sequences\":8,\"length\":128}]");
        last("hgrn", tuned)
                .forEach((name, value) ->
                        assertThat(plans.at("/1/configuration/" + name).asInt()).isEqualTo(value));
    }

    @Test
    void aCallWithoutTheFinalStateHasTheSameWinners() throws IOException {
        String shape = "B=8,T=100,D=24";
        store(winner("hgrn", shape, last("hgrn", shape)));
        JsonNode with = export("hgrn", shape, GPU),
                without = plans(Variants.byOutputs(forward("hgrn", shape)).getLast());

        assertThat(without.findValues("ht")).isEmpty();
        for (String field : List.of("configuration", "tuned_for")) {
            assertThat(without.findValues(field)).isNotEmpty().isEqualTo(with.findValues(field));
        }
    }

    @Test
    void prefersAVariantsOwnWinner() throws IOException {
        String shape = "B=8,T=100,D=24";
        store(winner("hgrn", shape, last("hgrn", shape)));
        store(winner("hgrn", shape + ",state", Map.of()));
        assertThat(export("hgrn", shape + ",state", GPU)).hasSize(1);
        assertThat(export("hgrn", shape, GPU)).hasSize(2);
    }

    @Test
    void takesAWinnerWhoseTensorWasMoreAlignedThanEverySizeAllows() throws IOException {
        store(winner("gla", "B=1,T=1,H=4,K=16,V=16,gates=g", Map.of()));
        JsonNode plans = export("gla", "B=1,T=1,H=8,K=16,V=16,gates=g", GPU);
        assertThat(plans.findValues("tuned_for")).hasSize(1);
        assertThat(plans.at("/0/launches/0/vector/g").asInt()).isOne();
    }

    @Test
    void ignoresWinnersThatAreStaleOrForAnotherWidthOrGpuAndDropsTheirCubins() throws IOException {
        String shape = "B=8,T=100,D=24";
        Winner valid = winner("hgrn", shape, last("hgrn", shape));
        store(valid);
        assertThat(export("hgrn", shape, GPU)).hasSize(2);
        assertThat(export("hgrn", shape, "another")).hasSize(1);

        Signature stale = new Signature("0", valid.signature().searchSpace());
        store(new Winner(valid.key(), valid.platform(), stale, valid.configuration(), 1, true));
        store(winner("hgrn", "B=8,T=100,D=32", last("hgrn", "B=8,T=100,D=32")));
        JsonNode plans = export("hgrn", shape, GPU);
        assertThat(plans.findValues("tuned_for")).isEmpty();
        try (Stream<Path> cubins = Files.list(out.resolve("tilesmith_ops/cubins"))) {
            List<String> used = new ArrayList<>();
            for (Pass variant : Variants.byOutputs(forward("hgrn", shape))) {
                used.addAll(plans(variant).findValuesAsString("cubin"));
            }
            assertThat(cubins.map(file -> file.getFileName().toString())).containsExactlyInAnyOrderElementsOf(used);
        }
    }

    private static Problem problem(String op, String shape) {
        return Problem.of(Case.parse(op, shape), 0);
    }

    private static Pass forward(String op, String shape) {
        return problem(op, shape + FORWARD).passes().getFirst();
    }

    /** A configuration other than the default one. */
    private static Map<String, Integer> last(String op, String shape) {
        Pass pass = forward(op, shape);
        List<Plan> plans = pass.program().traceAll(pass.binding().specialization());
        return plans.getLast().configuration();
    }

    private static Winner winner(String op, String shape, Map<String, Integer> choices) {
        Pass pass = forward(op, shape);
        return MadeUpWinners.of(pass.program(), pass.binding(), GPU, choices);
    }

    private void store(Winner winner) {
        new TuningCache(cacheFolder).store(winner);
    }

    /** Exports one forward variant, and returns its plans. */
    private JsonNode export(String op, String shape, String gpu) throws IOException {
        Pass pass = forward(op, shape);
        TorchExport export = new TorchExport(new TorchExport.Settings(Target.SM_90, true, gpu, cacheFolder));
        export.add(problem(op, shape + FORWARD), pass, Optional.empty());
        export.write(out, _ -> {});
        return plans(pass);
    }

    private JsonNode plans(Pass pass) throws IOException {
        String file = TorchPackage.digest("sm_90a " + Variants.name(pass)) + ".json";
        return new ObjectMapper()
                .readTree(out.resolve("tilesmith_ops/plans/" + file).toFile());
    }
}
