package dev.tilesmith.ir;

import java.util.List;

/**
 * What one block does.
 *
 * @param name a valid C identifier
 * @param residentBlocks how many blocks must fit one multiprocessor's registers together
 * @param valueCount above the id of every value, variable and buffer; no two share an id
 */
public record TileKernel(String name, int warps, int residentBlocks, int valueCount, List<Statement> body) {
    @Override
    public String toString() {
        return Printer.print(this, _ -> "");
    }
}
