package dev.tilesmith.autotune;

import static dev.tilesmith.autotune.Replay.winner;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Eight writers store twenty keys each in one folder. */
@Timeout(300)
class SharedFolderTest {
    @TempDir
    Path folder;

    static final class Writer {
        static void main(String[] args) {
            write(Path.of(args[0]), Integer.parseInt(args[1]));
        }

        static void write(Path folder, int id) {
            var cache = new TuningCache(folder);
            IntStream.range(20 * id, 20 * id + 20).forEach(d -> cache.store(winner(d, 16)));
        }
    }

    static Process start(Class<?> main, String... arguments) throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        var builder = new ProcessBuilder(
                java, "-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path"), main.getName());
        builder.command().addAll(List.of(arguments));
        return builder.redirectErrorStream(true).start();
    }

    @Test
    void processesLoseNothingAndNoReaderFails() throws Exception {
        List<Process> writers = new ArrayList<>();
        for (int id = 0; id < 8; id++) {
            writers.add(start(Writer.class, folder.toString(), Integer.toString(id)));
        }
        var reader = new TuningCache(folder);
        List<Integer> seen = new ArrayList<>();
        while (writers.stream().anyMatch(Process::isAlive)) {
            seen.add(reader.list().size());
            Thread.sleep(1);
        }
        for (Process writer : writers) {
            assertThat(writer.exitValue())
                    .as(writer.inputReader().readAllAsString())
                    .isZero();
        }
        assertThat(seen).isSorted();
        assertAllStored();
    }

    @Test
    void threadsWithTheirOwnCachesLoseNothing() {
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            IntStream.range(0, 8).forEach(id -> threads.execute(() -> Writer.write(folder, id)));
        }
        assertAllStored();
    }

    private void assertAllStored() {
        assertThat(new TuningCache(folder).list()).hasSize(160);
        assertThat(folder.toFile().list()).containsOnly("winners.json", "winners.json.lock");
    }
}
