package dev.tilesmith.ir;

import java.util.List;

/**
 * What one block does.
 *
 * @param name a valid C identifier
 * @param hasProducers whether as many warps again may work one iteration ahead of its pipelined loop
 * @param residentBlocks how many blocks must fit one multiprocessor's registers together
 * @param valueCount above the id of every value, variable and buffer; no two share an id
 */
public record TileKernel(
        String name, int warps, boolean hasProducers, int residentBlocks, int valueCount, List<Statement> body) {
    public TileKernel with(List<Statement> otherBody) {
        return new TileKernel(name, warps, hasProducers, residentBlocks, valueCount, otherBody);
    }

    @Override
    public String toString() {
        return Printer.print(this, _ -> "");
    }
}
