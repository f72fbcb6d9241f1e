package dev.tilesmith.cli;

import dev.tilesmith.autotune.SweepOptions;
import dev.tilesmith.autotune.Trial;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;

/** Shows how far sweeps are: as a bar that is redrawn, or as one line for each sweep. */
final class Progress implements SweepOptions.Listener, AutoCloseable {
    private static final String ERASE_LINE = "\r\033[K";
    private static final int BAR_WIDTH = 20;

    /** Keeps the bar within 80 columns, for a line that wraps cannot be redrawn. */
    private static final int TITLE_WIDTH = 18;

    private final PrintWriter err;
    private final boolean redraws;
    private final String title;
    private double best = Double.POSITIVE_INFINITY;
    private boolean showing;

    Progress(PrintWriter err, String title) {
        this(err, title, isTerminal());
    }

    Progress(PrintWriter err, String title, boolean redraws) {
        this.err = err;
        this.title = title;
        this.redraws = redraws;
    }

    /** Java's console tells only of standard input and output, and progress goes to neither. */
    private static boolean isTerminal() {
        try {
            String target = Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString();
            return target.matches("/dev/(pts/|tty).*") && !"dumb".equals(System.getenv("TERM"));
        } catch (IOException notLinux) {
            return false;
        }
    }

    @Override
    public void progress(Trial trial, int done, int total) {
        best = done == 1 ? trial.ms() : Math.min(best, trial.ms());
        if (!redraws) {
            if (done == 1) {
                err.println(title + ": " + Text.count(total, "configuration") + " to try");
            }
        } else if (done == total) {
            close();
        } else {
            String state =
                    done + "/" + total + (Double.isFinite(best) ? ", best " + Text.decimal(best, 4) + " ms" : "");
            int full = BAR_WIDTH * done / total;
            String label = title.substring(0, Math.min(title.length(), TITLE_WIDTH));
            err.print(ERASE_LINE + label + " [" + "#".repeat(full) + " ".repeat(BAR_WIDTH - full) + "] " + state);
            err.flush();
            showing = true;
        }
    }

    /** Takes the bar away. */
    @Override
    public void close() {
        if (showing) {
            err.print(ERASE_LINE);
            err.flush();
            showing = false;
        }
    }
}
