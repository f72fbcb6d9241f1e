package dev.tilesmith.cli;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;

/** Text in columns. A column whose title starts with {@code >} is aligned to the right. */
final class Table {
    private final List<String> titles;
    private final List<List<String>> rows = new ArrayList<>();
    private final int[] widths;

    Table(String... titles) {
        this(List.of(titles));
    }

    Table(List<String> titles) {
        this.titles = List.copyOf(titles);
        widths = new int[titles.size()];
        add(titles.stream().map(title -> title.replace(">", "")).toList());
    }

    void add(Object... cells) {
        add(List.of(cells));
    }

    void add(List<?> cells) {
        rows.add(cells.stream().map(cell -> Text.oneLine(cell.toString())).toList());
        for (int column = 0; column < cells.size(); column++) {
            reserve(column, rows.getLast().get(column).length());
        }
    }

    /** Widens a column ahead of its rows, for a table that is printed as it grows. */
    void reserve(int column, int width) {
        widths[column] = Math.max(widths[column], width);
    }

    /** Prints the rows that have not been printed yet. */
    void print(PrintWriter out, String indent) {
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder(indent);
            for (int column = 0; column < row.size(); column++) {
                String cell = row.get(column), gap = " ".repeat(widths[column] - cell.length());
                line.append(titles.get(column).startsWith(">") ? gap + cell : cell + gap)
                        .append("  ");
            }
            out.println(line.toString().stripTrailing());
        }
        rows.clear();
        out.flush();
    }
}
