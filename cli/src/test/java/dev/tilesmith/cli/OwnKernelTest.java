package dev.tilesmith.cli;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.runtime.NeedsGpu;
import dev.tilesmith.runtime.cuda.Nvrtc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OwnKernelTest {
    /** Declarations go on line 6, and the body on line 10. */
    private static final String TEMPLATE = """
      package com.example;
      import dev.tilesmith.dsl.*; import static dev.tilesmith.ir.DType.*;
      public class Own extends Kernel {
        final Dim rows = dim("Rows");
        final Tensor x = in("X", rows), y = out("y", rows).typeOf(x);
        %s
        Own() { super("Own", "a test's kernel"); }
        protected void body(KernelBuilder p) {
          Span i = p.grid(rows, p.tunable("BLOCK", 64, 128));
          %s
        }
      }
      """;

    private static final String COPY = "y.store(x.load(i), i);";

    @TempDir
    Path folder;

    private Path save(String name, String text) throws IOException {
        return Files.writeString(folder.resolve(name), text);
    }

    private Path kernel(String declarations, String body) throws IOException {
        return save("Own.java", TEMPLATE.formatted(declarations, body));
    }

    @Test
    void aFileIsListedCheckedTimedAndGenerated() throws IOException {
        Path file = kernel("", COPY);
        assertThat(Outcome.of("list", file).done()).contains("Own: a test's kernel", "--shape Rows=64", "[64, 128]");
        Outcome checked = Outcome.of("run --shape rows=100,dtypes.X=f16 --check --backend sim", file);
        assertThat(checked.done()).contains("own-100 on sim: ok");
        assertThat(checked.err()).contains("Own has no reference");
        assertThat(Outcome.of("bench --shape ROWS=100 --backend cpu", file).done())
                .contains("BLOCK=64");
        assertThat(Outcome.of("generate --shape Rows=1", file).done())
                .contains("#line 9 \"Own.java\"\n", "#line 10\n  store_global_2(");
        Path suite = save("suite.jsonl", "{\"op\": \"Own\", \"rows\": 3}\n{\"op\": \"hgrn\"}");
        assertThat(Outcome.of("run --backend cpu --suite", suite, file).done()).contains("own-3 on cpu");
    }

    @Test
    @NeedsGpu
    void aFileIsTunedAndCheckedOnTheGpu() throws IOException {
        Path file = kernel("", COPY);
        assertThat(Outcome.of("tune --shape Rows=100000", file).done()).contains("4 configurations");
        assertThat(Outcome.of("run --shape Rows=1000 --check --all-configs --backend cuda", file)
                        .done())
                .contains("4 right, 0 wrong");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
          ''                            | y.store(z, i); y.store(w, i); | Own.java:10: cannot find symbol; symbol: variable z; location: class com.example.Own (and 1 more error)
          ''                            | y.store(x.load(i, i), i);     | Own.java:10: 'X' has the axes [Rows]; give one
          ''                            | y.store(null, i);             | Own.java:10: java.lang.NullPointerException
          ''                            | throw new AssertionError();   | Own.java:10: java.lang.AssertionError
          void f() { f(); }             | f();                          | Own.java:6: java.lang.StackOverflowError
          Flag f = flag("y");           | ''                            | Own.java:6: 'y' is declared twice
          static int n = 1 / "".length(); | ''                          | Own.java:6: java.lang.ArithmeticException
          Tensor h = in("h", dim("heads")); | ''                        | cannot tell the dimension 'heads' from another
          Tensor h = out("h", dim("Z")); | ''                           | no input tells the size Z
          """)
    void mistakesNameTheAuthorsLine(String declarations, String body, String message) throws IOException {
        Outcome.of("run --backend cpu --shape Rows=8", kernel(declarations, body))
                .refused(message);
    }

    @Test
    void aSizeThatOnlyAnOutputHasIsExplainedEvenIfItIsGiven() throws IOException {
        Outcome.of("run --backend cpu --shape Rows=8,Z=4", kernel("Tensor h = out(\"h\", dim(\"Z\"));", COPY))
                .refused("no input tells the size Z");
    }

    @Test
    void aCheckFindsAConfigurationThatDiffersAndAnUnwrittenOutput() throws IOException {
        Outcome differs = Outcome.of(
                "run --shape Rows=100 --backend cpu --check --all-configs",
                kernel("", "y.store(x.load(i).add(i.size()), i);"));
        assertThat(differs.out()).contains("2 right, 2 wrong");
        assertThat(differs.status()).isEqualTo(Main.FAILED);
        assertThat(Outcome.of("run --shape Rows=100 --backend sim --check", kernel("", ""))
                        .out())
                .contains("WRONG", "y NaN");
    }

    @Test
    void tensorsChangedInPlaceAreCheckedFromTheirFirstValuesAndCanBeTimed() throws IOException {
        Path file = kernel(
                "Tensor n = inOut(\"n\", rows).type(I32), s = in(\"s\");",
                COPY + "n.store(n.load(i).add(s.load().gt(0).to(I32)).add(1), i);");
        assertThat(Outcome.of("run --shape Rows=100 --backend sim --check", file)
                        .done())
                .contains("n 0.0e+00");
        assertThat(Outcome.of("run --shape Rows=100 --backend cpu --check --all-configs", file)
                        .done())
                .contains("4 right");
        Outcome.of("bench --shape Rows=100 --backend cpu", file).done();
    }

    @Test
    void optionsAndOptionalInputsReachTheKernel() throws IOException {
        Path file = kernel(
                "Scalar s = scalar(\"negSlope\"); Flag f = flag(\"Twice\"); Tensor b = in(\"Bias\", rows).optional();",
                "p.require(s.isPresent() && f.isSet() && b.isPresent(), \"it wants all three\");" + COPY);
        Outcome.of("run --backend cpu --shape Rows=8,with=bias --scalar negSlope=2 --flag Twice", file)
                .done();
        Outcome.of("run --backend cpu --shape Rows=8,with=bias --flag Twice", file)
                .refused("it wants all three");
        Outcome.of("run --backend cpu --shape Rows=8,with=mask", file).refused("no optional input 'mask'; use Bias");
        Outcome.of("run --backend cpu --shape Rows=8,columns=2", file).refused("takes no COLUMNS; use ROWS, with");
        assertThat(Outcome.of("list", file).done()).contains("negSlope", "tunables are not shown");
    }

    @Test
    void oneOfSeveralKernelsIsPickedByName() throws IOException {
        Path file = kernel(
                "static class Back extends Kernel { Dim n = dim(\"Rows\"); Tensor g = in(\"dy\", n), dx = out(\"dX\", n);"
                        + " Back() { super(\"back\", \"\"); }"
                        + " protected void body(KernelBuilder p) { Span i = p.grid(n, 32); dx.store(g.load(i), i); } }"
                        + " static final dev.tilesmith.runtime.Operator PAIR = new dev.tilesmith.runtime.Operator(\"pair\", new Own(), new Back());"
                        + " static class Other extends Own {}",
                COPY);
        Outcome.of("run --shape Rows=8", file).refused("has the kernels pair, Own; pick one");
        Outcome.of("run --shape Rows=8", file + ":back").refused("has no kernel 'back'; use pair, Own");
        assertThat(Outcome.of("run --shape Rows=8 --backend cpu", file + ":pair")
                        .done())
                .contains("dX=");
    }

    @Test
    void classesComeFromAClassPath() throws IOException {
        Path classes = Files.createDirectories(folder.resolve("com/example"));
        Files.write(
                classes.resolve("Own.class"),
                SourceFile.compile(kernel("", COPY), List.of()).get("com.example.Own"));
        Files.delete(folder.resolve("Own.java"));
        String run = "run --shape Rows=8 --backend cpu --class-path";
        assertThat(Outcome.of(run, folder, "com.example.Own").done()).contains("own-8 on cpu: done");
        Path user = save("User.java", "package com.example; class User extends Own {}");
        assertThat(Outcome.of(run, folder, user).done()).contains("own-8 on cpu: done");
        Outcome.of(run, folder, "Own").refused("there is no class 'Own' on --class-path");
        Outcome.of(run, folder.resolve("absent"), "Own").refused("which does not exist");
    }

    @Test
    void filesAsPeopleSaveThemWorkOrSayWhyNot() throws IOException {
        String text = TEMPLATE.formatted("", COPY),
                clean = Outcome.of("generate --shape Rows=8", kernel("", COPY)).done();
        assertThat(Outcome.of("generate --shape Rows=8", save("Own.java", "\uFEFF" + text.replace("\n", "\r\n")))
                        .done())
                .isEqualTo(clean);
        Outcome.of("list", Files.writeString(folder.resolve("Wide.java"), text, UTF_16))
                .refused("is not UTF-8");
        Outcome.of("list", save("Empty.java", "")).refused("has no kernel; add a class");
        Outcome.of("list", folder.resolve("Absent.java")).refused("no such file");
    }

    @Test
    void aFileNameStaysTextInTheCuda() throws IOException {
        Path odd = save("my \"k\\\n#error.java", TEMPLATE.formatted("", COPY));
        String cuda = Outcome.of("generate --shape Rows=8", odd).done();
        assertThat(cuda).contains("\"my__k___error.java\"");
        assertThat(Nvrtc.compile(cuda, "sm_80").image()).asString().contains("my__k___error.java");
    }
}
