package dev.tilesmith.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.stream.Stream;

/** What one command printed and returned. */
record Outcome(int status, String out, String err) {
    /** Runs the words of {@code command}, followed by {@code more} as they are. */
    static Outcome of(String command, Object... more) {
        StringWriter out = new StringWriter(), err = new StringWriter();
        String[] arguments = Stream.concat(
                        Stream.of(command.split(" ")), Stream.of(more).map(Object::toString))
                .filter(word -> !word.isEmpty())
                .toArray(String[]::new);
        int status = Main.run(new PrintWriter(out), new PrintWriter(err), arguments);
        return new Outcome(status, out.toString(), err.toString());
    }

    /** Asserts success, and returns what was printed. */
    String done() {
        assertThat(status).as(out + err).isZero();
        return out;
    }

    /** Asserts status 2 and a single line that holds {@code cause}. */
    void refused(String cause) {
        assertThat(err).startsWith("tilesmith: ").contains(cause).hasLineCount(1);
        assertThat(status).as(err).isEqualTo(Main.WRONG_INPUT);
    }
}
