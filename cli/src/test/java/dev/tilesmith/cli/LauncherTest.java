package dev.tilesmith.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.autotune.Winner;
import dev.tilesmith.ir.DType;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.MadeUpWinners;
import dev.tilesmith.runtime.NeedsGpu;
import dev.tilesmith.runtime.Tensors;
import dev.tilesmith.samples.Catalog;
import dev.tilesmith.samples.Pass;
import dev.tilesmith.samples.Problem;
import dev.tilesmith.samples.Sample;
import dev.tilesmith.samples.cases.Case;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** Compiles generated launchers, with every warning as an error, and runs them. */
class LauncherTest {
    private static final String GLA = "B=1,T=20,H=2,K=16,V=16,gates=gk,state";

    @TempDir
    Path folder;

    private Outcome generate(String arguments) {
        return Outcome.of("generate " + arguments + " --target java --out", folder);
    }

    private void compile() throws IOException {
        // A trimmed Java runtime may have the compiler without the Javadoc checker.
        String doclint = ModuleLayer.boot().findModule("jdk.javadoc").isPresent() ? "-Xdoclint:all/protected " : "";
        String options = doclint + "-Xlint:all,-path,-auxiliaryclass -Werror -proc:none -encoding US-ASCII -cp";
        try (Stream<Path> files = Files.walk(folder)) {
            String[] arguments = Stream.of(
                            Stream.of(options.split(" ")),
                            Stream.of(System.getProperty("java.class.path")),
                            files.map(Path::toString).filter(name -> name.endsWith(".java")))
                    .flatMap(part -> part)
                    .toArray(String[]::new);
            var printed = new ByteArrayOutputStream();
            int status = ToolProvider.getSystemJavaCompiler().run(null, printed, printed, arguments);
            assertThat(status).as(printed.toString()).isZero();
        }
    }

    /** Compiles the folder with {@code body}, which has the tensors {@code in}, and runs that. */
    private Map<?, ?> run(String body, Tensors in) throws Exception {
        Files.writeString(folder.resolve("User.java"), """
        import dev.tilesmith.runtime.Tensors;
        import java.util.Map;

        class User {
          static Map<String, float[]> run(Tensors in) { %s }
        }
        """.formatted(body));
        compile();
        URL[] path = {folder.toUri().toURL()};
        try (URLClassLoader loader = new URLClassLoader(path, getClass().getClassLoader())) {
            var method = loader.loadClass("User").getDeclaredMethod("run", Tensors.class);
            method.setAccessible(true);
            return (Map<?, ?>) method.invoke(null, in);
        }
    }

    private void givesWhatTheOperatorGives(Device device) throws Exception {
        generate("gla --package my.app --shape " + GLA).done();
        Problem problem = Problem.of(Case.parse("gla", GLA), 1);
        try (device;
                Tensors in = problem.inputs(device);
                Tensors expected =
                        problem.sample().operator().run(device, in.asMap(), Map.of("scale", 2f), Set.of("reverse"))) {
            long used = device.memory().usedBytes();
            Map<?, ?> results = run("""
              var gla = my.app.GlaLauncher.of(in.get("q"), in.get("k"), in.get("v"))
                  .gk(in.get("gk")).gv(null).h0(in.get("h0")).scale(2).reverse(true);
              try (var out = gla.forwardForTraining()) {
                gla.scale(7).reverse(false).gk(null).produceHt(false).forward().close();
                try (var d = out.backward(in.get("do"), in.get("dht"))) {
                  return Map.of("o", out.o().toFloats(), "ht", out.ht().toFloats(),
                      "dq", d.dq().toFloats(), "dk", d.dk().toFloats(), "dv", d.dv().toFloats(),
                      "dgk", d.dgk().toFloats(), "dh0", d.dh0().toFloats());
                }
              }
              """, in);
            assertThat(results).hasSameSizeAs(expected.asMap());
            for (Map.Entry<String, DeviceTensor> want : expected.asMap().entrySet()) {
                assertThat(results.get(want.getKey()))
                        .as(want.getKey())
                        .isEqualTo(want.getValue().toFloats());
            }
            assertThat(device.memory().usedBytes()).isEqualTo(used);
        }
    }

    @Test
    void runsBothPassesOnTheCpu() throws Exception {
        givesWhatTheOperatorGives(Device.cpu());
    }

    @Test
    @NeedsGpu
    void runsBothPassesOnAGpu() throws Exception {
        givesWhatTheOperatorGives(Device.cuda(0));
    }

    @Test
    void everyBuiltInLauncherCompiles() throws IOException {
        for (Sample sample : Catalog.all()) {
            generate(sample.name() + " --shape " + sample.example()).done();
        }
        compile();
        assertThat(folder.resolve("generated/VectorAddLauncher$Outputs.class")).exists();
    }

    @Test
    void forcesAConfigurationAndWritesIntoTheCallersTensor() throws Exception {
        assertThat(generate("vector-add --shape N=64 --config BLOCK=2048").done())
                .containsPattern("BLOCK=2048.* \\(forced\\)");
        assertThat(folder.resolve("generated/VectorAddLauncher.java")).content().contains("\"BLOCK\", 2048");
        try (Device device = Device.cpu();
                Tensors in = new Tensors()) {
            in.add("x", device.allocate(DType.F32, 2).upload(new float[] {1, 2}));
            DeviceTensor sum = in.add("sum", device.zeros(DType.F32, 2));
            run("""
          generated.VectorAddLauncher.of(in.get("x"), in.get("x")).intoSum(in.get("sum")).forward().close();
          return Map.of();
          """, in);
            assertThat(sum.toFloats()).containsExactly(2, 4);
        }
    }

    /** Generates the launcher of a kernel in Awkward.java, which is then compiled with it. */
    private Outcome generateAwkward(String kernel, String options) throws IOException {
        Path file = folder.resolve("Awkward.java");
        try (InputStream source = getClass().getResourceAsStream("Awkward.java")) {
            Files.copy(source, file, StandardCopyOption.REPLACE_EXISTING);
        }
        return Outcome.of("generate " + options + " --target java --out", folder, file + ":" + kernel);
    }

    @Test
    void anAuthorsNamesAndWordsStayText() throws Exception {
        generateAwkward("new.2-kernel", "--shape N=8").done();
        generateAwkward("ones", "").done();
        generateAwkward("3x", "").done();
        try (Device device = Device.cpu();
                Tensors in = new Tensors()) {
            in.add("one", device.allocate(DType.F32, 1).upload(new float[] {1}));
            in.add("ten", device.allocate(DType.F32, 1).upload(new float[] {10}));
            Map<?, ?> results = run("""
              var one = in.get("one");
              var ten = in.get("ten");
              try (var out = New2KernelLauncher.of(ten, ten, one)
                  .of_(ten).self(one).wait_(2).true_(true).forward();
                  var filled = _3xLauncher.of(one.device()).intoY(ten).forward()) {
                return Map.of("sum", out.close_().toFloats(), "copy", out.hashCode_().toFloats(),
                    "filled", filled.y().toFloats());
              }
              """, in);
            assertThat(results.get("sum")).isEqualTo(new float[] {-58});
            assertThat(results.get("copy")).isEqualTo(new float[] {1});
            assertThat(results.get("filled")).isEqualTo(new float[] {3});
        }
        assertThat(folder.resolve("New2KernelLauncher.java")).content().contains("costs $5 $L");
    }

    @Test
    void aKernelThatTheLauncherCannotReachIsRefused() throws IOException {
        generateAwkward("secret", "").refused("Awkward.SECRET; put it in a named class, with nothing private");
        generateAwkward("ones", "--package other").refused("leave out --package");
    }

    @Test
    @EnabledIfEnvironmentVariable(named = "TILESMITH_CACHE", matches = ".*test-cache")
    void shipsTheWinnersOfEachShapeThatItIsAskedFor() throws IOException {
        TuningCache cache = new TuningCache(TuningCache.defaultFolder());
        List<Winner> winners = new ArrayList<>();
        for (String shape : List.of("N=800", "N=8000", "N=80000")) {
            Pass pass = Problem.of(Case.parse("vector-add", shape), 0).passes().getFirst();
            winners.add(MadeUpWinners.of(pass.program(), pass.binding(), "Some GPU", Map.of("BLOCK", 2048)));
            cache.store(winners.getLast());
        }
        assertThat(generate("vector-add --shape N=8").done()).contains("(the default");
        assertThat(folder.resolve("META-INF")).doesNotExist();
        generate("vector-add --shape N=800").done();
        assertThat(generate("vector-add --shape N=8000").done()).contains("(tuned on Some GPU");
        cache.clear();

        assertThat(folder.resolve("vector-add.plan.json")).content().contains("\"BLOCK\" : 2048");
        try (var application = new URLClassLoader(new URL[] {folder.toUri().toURL()}, null)) {
            assertThat(new TuningCache(folder.resolve("empty"), application).shipped())
                    .containsExactlyInAnyOrderElementsOf(winners.subList(0, 2));
        }
    }

    @Test
    void wrongOptionsWriteNothing() {
        generate("vector-add --shape N=64 --package my.class").refused("not a Java package");
        generate("vector-add --shape N=64 --package ../up").refused("not a Java package");
        generate("vector-add --shape N=64 --config BLOCK=7").refused("BLOCK");
        Outcome.of("generate vector-add --shape N=64 --target java").refused("--out");
        Outcome.of("generate vector-add --shape N=64 --package a").refused("--target java");
        assertThat(folder).isEmptyDirectory();
    }
}
