package dev.tilesmith.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tilesmith.ir.DType;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Tensors;
import dev.tilesmith.runtime.safetensors.Safetensors;
import dev.tilesmith.samples.Problem;
import dev.tilesmith.samples.cases.Case;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RunTest {
    @AutoClose
    private final Device device = Device.cpu();

    private Path input;
    private Path output;

    @BeforeEach
    void nameFiles(@TempDir Path folder) throws IOException {
        input = folder.resolve("in put.safetensors");
        output = Files.writeString(folder.resolve("out.safetensors"), "precious");
    }

    @Test
    void writesOutputsAndWithDoAlsoGradients() {
        float half = (float) Math.log(0.5);
        Map<String, DeviceTensor> tensors = new HashMap<>(Map.of("x", steps(1, 1, 1), "g", steps(half, half, half)));
        run("hgrn", tensors).done();
        assertThat(results().asMap()).containsOnlyKeys("o", "ht");
        assertThat(results().get("o").toFloats()).containsExactly(new float[] {1, 1.5f, 1.75f}, within(1e-6f));

        tensors.put("do", steps(0, 0, 1));
        run("hgrn", tensors).done();
        assertThat(results().asMap()).containsOnlyKeys("o", "ht", "dx", "dg");
        assertThat(results().get("dx").toFloats()).containsExactly(new float[] {0.25f, 0.5f, 1}, within(1e-6f));
    }

    @Test
    void headFirstInputsGiveHeadFirstOutputs() {
        Map<String, DeviceTensor> tensors = random("gla", "B=2,T=5,H=3,K=4,V=6,gates=g");
        run("gla --reverse --scale 0.5 --check", tensors).done();
        Tensors usual = results();
        tensors.replaceAll((_, tensor) -> tensor.transpose(1, 2));
        run("gla --reverse --scale=0.5 --head-first", tensors).done();
        assertThat(results().get("o").shape()).containsExactly(2, 3, 5, 6);
        for (String name : List.of("o", "dq", "dg")) {
            assertThat(results().get(name).toFloats())
                    .isEqualTo(usual.get(name).transpose(1, 2).toFloats());
        }
        assertThat(results().get("ht").toFloats()).isEqualTo(usual.get("ht").toFloats());
    }

    @Test
    void packedInputsMayLackTheBatchAxis() {
        Map<String, DeviceTensor> tensors = random("m2rnn", "lengths=3+4,H=2,K=4,V=6");
        List.of("q", "k", "v", "f", "do")
                .forEach(name -> tensors.put(name, tensors.get(name).squeeze(0)));
        run("m2rnn --gradient-clipping 0.5 --check", tensors).done();
        assertThat(results().asMap()).containsOnlyKeys("o", "ht", "dq", "dk", "dv", "dw", "df");
        assertThat(results().get("o").shape()).containsExactly(7, 2, 6);
        assertThat(results().get("ht").shape()).containsExactly(2, 2, 4, 6);
    }

    @Test
    void wrongTensorsAreRefusedAndTheOutputStays() {
        assertRefused("gate", steps(1), "there is no tensor 'gate'");
        assertRefused("a\nb", steps(1), "there is no tensor 'a b'");
        assertRefused("o", steps(1), "there is no tensor 'o'");
        assertRefused("g", device.zeros(DType.BF16, 1, 8, 5), "'g' has shape [1, 8, 5]");
        assertRefused("g", device.zeros(DType.F16, 1, 8, 4), "'g' is f16");
        assertRefused("do", device.zeros(DType.BF16, 1, 7, 4), "'do' has shape [1, 7, 4]");
        assertRefused("cu_seqlens", device.allocate(DType.I32, 2).upload(new int[] {0, 9}), "cu_seqlens");
        run("hgrn", Map.of("x", steps(1))).refused("'g' is missing");
        run("hgrn --scale 2", random("hgrn", "B=1,T=2,D=2")).refused("no option 'scale'");
        run("hgrn --head-first", random("hgrn", "B=1,T=2,D=2")).refused("has no heads");
        assertThat(output).hasContent("precious");
    }

    @Test
    void aDamagedOrMissingFileIsRefusedAndTheOutputStays() throws IOException {
        run("hgrn").refused("no such file");
        Safetensors.write(input, random("hgrn", "B=1,T=8,D=4"));
        byte[] whole = Files.readAllBytes(input);
        for (int length : new int[] {0, 20, whole.length - 1}) {
            Files.write(input, Arrays.copyOf(whole, length));
            run("hgrn").refused(input.toString());
        }
        assertThat(output).hasContent("precious");
    }

    @Test
    void theOutputMustBeAnotherWritableFile() {
        Safetensors.write(input, random("hgrn", "B=1,T=8,D=4"));
        Outcome.of("run hgrn --input", input, "--output", input).refused("would replace the input");
        Outcome.of("run hgrn --input", input, "--output", input.getParent()).refused("not a regular file");
        Outcome.of("run hgrn --input", input, "--output", input.resolve("below"))
                .refused("not a writable folder");
    }

    @Test
    void aCheckThatFailsGivesStatusOneAndWritesNothing() {
        // The state doubles past the range of fp32, but not past that of the reference.
        Outcome outcome = run("hgrn --check", Map.of("x", steps(3e38f, 3e38f), "g", steps(0, 0)));
        assertThat(outcome.status()).isEqualTo(Main.FAILED);
        assertThat(outcome.out()).contains("WRONG", "(over 1.0e-04)");
        assertThat(output).hasContent("precious");
        outcome = Outcome.of("run hgrn --backend cpu --check --all-configs --input", input);
        assertThat(outcome.status()).isEqualTo(Main.FAILED);
        assertThat(outcome.out()).containsPattern(": 0 right, [1-9]\\d* wrong");
    }

    @Test
    void checksRandomInputsAndSaysWhereItRan() {
        String where = Device.gpuCount() == 0 ? "on cpu (no GPU found): ok" : "on cuda:0";
        assertThat(Outcome.of("run HGRN --check --config default --shape", "b = 2, t = 9, d = 8, State")
                        .done())
                .contains(where, "dh0");
    }

    @Test
    void theSimulatorPrintsItsCounters() {
        assertThat(Outcome.of("run vector-add --shape N=100 --backend SIM --check")
                        .done())
                .contains("on sim: ok", "VectorAdd.java", "instructions:");
    }

    @Test
    void aConfigurationCanBeForcedOnOnePassOrBoth() {
        String out = Outcome.of("run hgrn --backend cpu --shape B=1,T=9,D=64 --config BD=32,Backward.num_warps=8")
                .done();
        assertThat(out)
                .containsPattern("forward: .*BD=32,.*num_warps=4")
                .containsPattern("backward: .*BD=32,.*num_warps=8");
    }

    @Test
    void checksEveryConfigurationOfEveryCaseOfASuite() throws IOException {
        Files.writeString(input, """
        {"name": "small", "op": "vector-add", "N": 100}
        {"name": "other", "op": "m2rnn", "B": 1, "T": 5, "H": 1, "K": 32, "V": 4}
        {"name": "skipped", "op": "unheard-of"}
        """);
        assertThat(Outcome.of("run --backend cpu --check --all-configs --only small,OTHER --suite", input)
                        .done())
                .containsPattern("vector-add: [1-9]\\d* right, 0 wrong")
                .containsPattern("m2rnn.backward: [1-9]\\d* right, 0 wrong")
                .contains("2 passed, 0 failed");
        Outcome.of("run --check --suite", input).refused("line 3: there is no operator 'unheard-of'");
    }

    private void assertRefused(String name, DeviceTensor tensor, String cause) {
        Map<String, DeviceTensor> tensors = random("hgrn", "B=1,T=8,D=4");
        tensors.put(name, tensor);
        run("hgrn", tensors).refused(cause);
    }

    private Outcome run(String arguments, Map<String, DeviceTensor> tensors) {
        Safetensors.write(input, tensors);
        return run(arguments);
    }

    private Outcome run(String arguments) {
        return Outcome.of("run " + arguments + " --backend cpu --input", input, "--output", output);
    }

    private Tensors results() {
        return Safetensors.read(output, device);
    }

    private Map<String, DeviceTensor> random(String op, String shape) {
        return new HashMap<>(Problem.of(Case.parse(op, shape), 0).inputs(device).asMap());
    }

    private DeviceTensor steps(float... values) {
        return device.allocate(DType.F32, 1, values.length, 1).upload(values);
    }
}
