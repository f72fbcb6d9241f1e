package dev.tilesmith.cli.export;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** Runs the tests in src/test/python: on a GPU if PyTorch sees one, else on {@link SimulatedGpu}. */
class PythonLoaderTest {
    @Test
    @EnabledIfEnvironmentVariable(
            named = "TILESMITH_PYTHON",
            matches = ".+",
            disabledReason = "set TILESMITH_PYTHON to a Python that has PyTorch")
    void pythonTestsPass(@TempDir Path folder) throws IOException, InterruptedException {
        Path log = folder.resolve("log");
        ProcessBuilder python = new ProcessBuilder(
                        System.getenv("TILESMITH_PYTHON"),
                        "-B",
                        "-m",
                        "unittest",
                        "discover",
                        "-v",
                        "-s",
                        "src/test/python")
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        python.environment().put("JAVA_HOME", System.getProperty("java.home"));
        python.environment().put("TILESMITH_TEST_CLASSPATH", System.getProperty("java.class.path"));
        python.environment().put("TILESMITH_NVRTC", System.getProperty("tilesmith.nvrtc"));
        Process process = python.start();
        try {
            assertThat(process.waitFor(30, TimeUnit.MINUTES))
                    .as(Files.readString(log))
                    .isTrue();
            assertThat(process.exitValue()).as(Files.readString(log)).isZero();
            System.out.println(Files.readString(log));
        } finally {
            process.descendants().forEach(ProcessHandle::destroy);
            process.destroy();
        }
    }
}
