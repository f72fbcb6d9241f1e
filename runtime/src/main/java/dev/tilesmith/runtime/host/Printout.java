package dev.tilesmith.runtime.host;

import dev.tilesmith.ir.Location;
import dev.tilesmith.ir.TileType;
import java.util.List;
import java.util.stream.IntStream;

/** What a kernel's {@code print} shows: a heading, then a line for each row of the tile. */
public record Printout(Location at, String label, TileType type) {
    /** Writes a tile to standard output, with a dot wherever {@code real} is false. */
    public void print(long block, Slot elements, Slot real) {
        List<String> cells = IntStream.range(0, type.size())
                .mapToObj(i -> real.bits(i) == 0 ? "." : cell(elements, i))
                .toList();
        int width = cells.stream().mapToInt(String::length).max().orElseThrow();
        int columns = type.rank() == 0 ? 1 : type.shape().getLast();
        StringBuilder text = new StringBuilder(at + ": block " + block + ": " + label + " = " + type);
        for (int i = 0; i < cells.size(); i++) {
            if (type.rank() > 1 && i % columns == 0) {
                boolean newMatrix = i > 0 && i % type.stride(type.rank() - 3) == 0;
                text.append(newMatrix ? "\n\n" : "\n");
            }
            text.repeat(' ', 2 + width - cells.get(i).length()).append(cells.get(i));
        }
        System.out.print(text.append('\n'));
    }

    private String cell(Slot elements, int index) {
        return switch (type.element()) {
            case BF16, F16, F32 -> Float.toString(elements.floats()[index]);
            case I32, I64 -> Long.toString(elements.bits(index));
            case BOOL -> Boolean.toString(elements.bits(index) != 0);
        };
    }
}
