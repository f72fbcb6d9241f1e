package dev.tilesmith.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.runtime.Device;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Saves the files that a page shows, runs its commands, and looks for the output that it quotes. */
class AuthorManualTest {
    private static final Pattern BLOCK = Pattern.compile("(?s)```(\\w+)\\R(.*?)```");

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"tutorial.md", "dsl.md"})
    void theExamplesDoWhatThePageSays(String page) throws IOException {
        List<MatchResult> blocks = BLOCK.matcher(Files.readString(Path.of("../docs", page)))
                .results()
                .toList();
        assertThat(blocks).extracting(block -> block.group(1)).contains("java", "sh", "text");
        String printed = "";
        for (int i = 0; i < blocks.size(); i++) {
            String text = blocks.get(i).group(2);
            boolean isMistake =
                    i + 1 < blocks.size() && blocks.get(i + 1).group(2).startsWith("tilesmith: ");
            switch (blocks.get(i).group(1)) {
                case "java" ->
                    Files.writeString(
                            folder.resolve(
                                    text.lines().findFirst().orElseThrow().substring("// ".length())),
                            text);
                case "sh" ->
                    printed = text.lines().map(line -> run(line, isMistake)).collect(Collectors.joining());
                default -> assertThat(printed).contains(text.lines().toList());
            }
        }
    }

    /** A command that needs a GPU stands down to {@code generate} where there is none. */
    private String run(String line, boolean isMistake) {
        String command = Device.gpuCount() > 0 ? line : line.replaceFirst(" (tune|bench) ", " generate ");
        Object[] words = Stream.of(command.split(" "))
                .skip(1)
                .map(word -> word.endsWith(".java") ? folder.resolve(word) : word)
                .toArray();
        ByteArrayOutputStream tiles = new ByteArrayOutputStream();
        PrintStream usual = System.out;
        System.setOut(new PrintStream(tiles, true, UTF_8));
        try {
            Outcome outcome = Outcome.of("", words);
            assertThat(outcome.status())
                    .as("%s: %s", line, outcome)
                    .isEqualTo(isMistake ? Main.WRONG_INPUT : Main.DONE);
            return tiles.toString(UTF_8) + outcome.out() + outcome.err();
        } finally {
            System.setOut(usual);
        }
    }
}
