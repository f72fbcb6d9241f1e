package dev.tilesmith.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Compiles the Java fragments of the pages whose examples are not whole files. */
class ManualFragmentsTest {
    private static final Pattern FRAGMENT = Pattern.compile("(?s)```java\\R(.*?)```");
    private static final String PAGE = """
            import dev.tilesmith.dsl.*;
            import dev.tilesmith.ir.DType;
            import dev.tilesmith.runtime.*;
            import dev.tilesmith.runtime.sim.*;
            import dev.tilesmith.samples.linear.*;
            import dev.tilesmith.samples.teaching.*;
            import generated.*;
            abstract class Page { Device device; %s %s }
            """;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            README.md         | KernelBuilder p; Dim m, n, k; Tensor a, b, c;
            docs/backends.md  | DeviceTensor a, b;
            docs/java.md      | DeviceTensor q, k, v, gk, dOut;
            docs/operators.md | DeviceTensor q, k, v, a, b, gk, h0, dOut;
            docs/runtime.md   | DeviceTensor q, k, v, x, g, o, state, dOut; Operator operator; boolean decoding; abstract void uploadNextToken(float[] o, DeviceTensor... next);
            """)
    void compile(String page, String given, @TempDir Path folder) throws IOException {
        String blocks = FRAGMENT.matcher(Files.readString(Path.of("..", page)))
                .results()
                .map(fragment -> "{" + fragment.group(1) + "}")
                .collect(Collectors.joining("\n"));
        assertThat(blocks).isNotEmpty();
        Outcome generated = Outcome.of("generate gla --shape B=1,T=16,H=1,K=16,V=16 --target java --out", folder);
        assertThat(generated.status()).as("%s", generated).isEqualTo(Main.DONE);
        Path source = Files.writeString(folder.resolve("Page.java"), PAGE.formatted(given, blocks));

        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        String[] arguments = {
            "-proc:none",
            "-cp",
            System.getProperty("java.class.path"),
            "-sourcepath",
            folder.toString(),
            source.toString()
        };
        int status = ToolProvider.getSystemJavaCompiler().run(null, errors, errors, arguments);

        assertThat(status).as(errors.toString(UTF_8)).isZero();
    }
}
