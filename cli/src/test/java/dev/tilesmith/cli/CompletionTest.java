package dev.tilesmith.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CompletionTest {
    @ParameterizedTest
    @CsvSource({
        "gen, generate",
        "run hg, hgrn",
        "run hgrn --sha, --shape",
        "run hgrn --backend s, sim",
        "generate hgrn --target j, java"
    })
    void bashCompletes(String typed, String completed, @TempDir Path folder) throws IOException {
        Path script = Files.writeString(
                folder.resolve("script"), Outcome.of("completion").done());
        String pressTab = """
        . "$0"; COMP_LINE=$1; COMP_WORDS=($1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _complete_tilesmith 2>/dev/null; echo "${COMPREPLY[@]}"
        """;
        Process bash = new ProcessBuilder("bash", "-c", pressTab, script.toString(), "tilesmith " + typed).start();
        assertThat(new String(bash.getInputStream().readAllBytes(), UTF_8)
                        .strip()
                        .split(" "))
                .contains(completed);
    }
}
