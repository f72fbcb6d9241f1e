package dev.tilesmith.runtime.sim;

import static dev.tilesmith.runtime.sim.Block.WARP;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Instruction.SharedAddress;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.Operand;
import java.util.Arrays;

/** The steps of instructions that touch shared memory. */
final class SharedInstructions {
    private static final int MATRIX_ROW_BYTES = 16;

    private final SharedMemory memory;
    private final Registers registers;
    private final Banks banks = new Banks();

    /** For the instruction under way, each thread's first cell, or -1 if it takes no part. */
    private final int[] cells;

    /** The words that an asynchronous copy has fetched. */
    private final long[][] fetched;

    SharedInstructions(SharedMemory memory, Registers registers, Block block) {
        this.memory = memory;
        this.registers = registers;
        cells = new int[block.threads()];
        fetched = new long[4][block.threads()];
    }

    Runnable load(Instruction.LoadShared load, Line line) {
        Runnable locate = locate(load.address(), load.bytes(), predicate(Operand.TRUE), line);
        long[][] words = registers.defineWords(load.words());
        int region = load.address().access().region();
        return () -> {
            locate.run();
            for (int word = 0; word < words.length; word++) {
                for (int thread = 0; thread < cells.length; thread++) {
                    int cell = cells[thread] + 2 * word;
                    short low = memory.read(region, cell, line, thread);
                    short high = load.bytes() == 2 ? 0 : memory.read(region, cell + 1, line, thread);
                    words[word][thread] = Fragments.word(low, high);
                }
            }
        };
    }

    Runnable store(Instruction.StoreShared store, Line line) {
        Runnable locate = locate(store.address(), store.bytes(), predicate(store.enabled()), line);
        long[][] words = registers.words(store.words());
        return () -> {
            locate.run();
            write(store.address(), words, store.bytes(), false, line);
        };
    }

    Runnable copy(Instruction.CopyAsync copy, GlobalInstructions global, Line line) {
        if (copy.bytes() < 4) {
            throw new IllegalStateException(copy + " must move 4, 8 or 16 bytes");
        }
        long[] enabled = predicate(copy.enabled());
        long[] exists = predicate(copy.exists());
        long[] fetches = new long[cells.length];
        Runnable locate = locate(copy.target(), copy.bytes(), enabled, line);
        Runnable fetch =
                global.load(Arrays.copyOf(fetched, copy.bytes() / 4), copy.source(), copy.bytes(), fetches, line);
        return () -> {
            Arrays.setAll(fetches, thread -> enabled[thread] & exists[thread]);
            fetch.run();
            locate.run();
            write(copy.target(), fetched, copy.bytes(), true, line);
        };
    }

    void commitCopies() {
        memory.commit();
    }

    void waitForCopies(int pendingGroups) {
        memory.await(pendingGroups);
    }

    void endBlock() {
        memory.commit();
        memory.await(0);
    }

    /** The access to an element of a matrix counts as made by the lane whose register holds it. */
    Runnable loadMatrix(Instruction.LoadMatrix load, Line line) {
        Runnable locate = locateRows(load.row(), load.words().size(), line);
        long[][] words = registers.defineWords(load.words());
        int region = load.row().access().region();
        return () -> {
            locate.run();
            for (int matrix = 0; matrix < words.length; matrix++) {
                for (int thread = 0; thread < cells.length; thread++) {
                    words[matrix][thread] = Fragments.word(
                            memory.read(region, cell(matrix, thread, 0, load.transposed()), line, thread),
                            memory.read(region, cell(matrix, thread, 1, load.transposed()), line, thread));
                }
            }
        };
    }

    Runnable storeMatrix(Instruction.StoreMatrix store, Line line) {
        Runnable locate = locateRows(store.row(), store.words().size(), line);
        long[][] words = registers.words(store.words());
        int region = store.row().access().region();
        return () -> {
            locate.run();
            for (int matrix = 0; matrix < words.length; matrix++) {
                for (int thread = 0; thread < cells.length; thread++) {
                    for (int i = 0; i < 2; i++) {
                        int cell = cell(matrix, thread, i, store.transposed());
                        memory.write(region, cell, Fragments.half(words[matrix][thread], i), line, thread);
                    }
                }
            }
        };
    }

    private void write(SharedAddress address, long[][] words, int bytes, boolean delayed, Line line) {
        int region = address.access().region();
        for (int thread = 0; thread < cells.length; thread++) {
            for (int i = 0; i < bytes / 2 && cells[thread] >= 0; i++) {
                memory.write(region, cells[thread] + i, Fragments.half(words[i / 2][thread], i), line, thread);
                if (delayed) {
                    memory.delay(cells[thread] + i);
                }
            }
        }
    }

    private int cell(int matrix, int thread, int i, boolean transposed) {
        int lane = thread % WARP;
        int addressing = Fragments.addressingLane(matrix, Fragments.row(lane, i, transposed));
        return cells[thread - lane + addressing] + Fragments.column(lane, i, transposed);
    }

    private Runnable locateRows(SharedAddress row, int matrices, Line line) {
        long[] givesRow = new long[cells.length];
        Arrays.setAll(givesRow, thread -> thread % WARP < Fragments.addressingLane(matrices, 0) ? 1 : 0);
        return locate(row, MATRIX_ROW_BYTES, givesRow, line);
    }

    /** A step that checks each thread's address, fills {@link #cells} and counts the wavefronts. */
    private Runnable locate(SharedAddress address, int bytes, long[] enabled, Line line) {
        long[] offsets = registers.get(address.offset(), Kind.I32);
        int region = address.access().region();
        return () -> {
            for (int thread = 0; thread < cells.length; thread++) {
                cells[thread] = enabled[thread] == 0 ? -1 : memory.locate(region, offsets[thread], bytes, line, thread);
            }
            banks.count(cells, bytes, line);
        };
    }

    private long[] predicate(Operand operand) {
        return registers.get(operand, Kind.PREDICATE);
    }
}
