package dev.tilesmith.ir;

/** The line of the kernel author's Java source that made a statement. */
public record Location(String file, int line) {
    @Override
    public String toString() {
        return file + ":" + line;
    }
}
