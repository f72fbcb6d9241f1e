package dev.tilesmith.ir;

import java.util.List;

/**
 * What one block does.
 *
 * @param name a valid C identifier
 * @param hasProducers whether further warps may fetch for its pipelined loop, and work one iteration ahead in it
 * @param residentBlocks how many blocks must fit one multiprocessor's registers together
 * @param valueCount above the id of every value, variable and buffer; no two share an id
 */
public record TileKernel(
        String name, int warps, boolean hasProducers, int residentBlocks, int valueCount, List<Statement> body) {
    /** Fetchers, producers and consumers, each with {@code warps} warps. */
    public static final int MOST_ROLES = 3;

    public TileKernel with(List<Statement> otherBody) {
        return new TileKernel(name, warps, hasProducers, residentBlocks, valueCount, otherBody);
    }

    @Override
    public String toString() {
        return Printer.print(this, _ -> "");
    }
}
