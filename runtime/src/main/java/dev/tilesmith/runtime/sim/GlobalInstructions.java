package dev.tilesmith.runtime.sim;

import static dev.tilesmith.runtime.sim.Block.WARP;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.codegen.thread.Operand.Register;
import dev.tilesmith.codegen.thread.ThreadKernel;
import dev.tilesmith.plan.Argument;
import dev.tilesmith.runtime.host.Slot;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * The steps of instructions that touch global memory. An address is checked against the tensor that it was computed
 * from, so straying into another tensor is a fault too.
 */
final class GlobalInstructions {
    private static final int SECTOR_BYTES = 32;

    private final Registers registers;
    private final Block block;
    private final Map<Operand, GlobalTensor> origins = new HashMap<>();
    private final Set<GlobalTensor> stored = new HashSet<>();

    /** By address, this block's reads of memory that the kernel also stores to. */
    private final Map<Long, long[]> reads = new HashMap<>();

    private final long[] sectors = new long[WARP];

    GlobalInstructions(ThreadKernel kernel, Map<String, GlobalTensor> tensors, Registers registers, Block block) {
        this.registers = registers;
        this.block = block;
        for (Instruction instruction : Instruction.flatten(kernel.body())) {
            switch (instruction) {
                case Instruction.Parameter(Register result, int slot)
                when kernel.arguments().get(slot) instanceof Argument.Address(String name) ->
                    origins.put(result, tensors.get(name));
                case Instruction.Apply _, Instruction.Compute _, Instruction.Move _ ->
                    instruction.operands().stream()
                            .filter(origins::containsKey)
                            .findFirst()
                            .ifPresent(base -> origins.put(instruction.results().getFirst(), origin(base)));
                case Instruction.StoreGlobal store -> stored.add(origin(store.address()));
                default -> {}
            }
        }
    }

    void endBlock() {
        reads.clear();
    }

    Runnable load(Instruction.LoadGlobal load, Line line) {
        long[] enabled = registers.get(load.enabled(), Kind.PREDICATE);
        return load(registers.defineWords(load.words()), load.address(), load.bytes(), enabled, line);
    }

    Runnable load(long[][] words, Operand address, int bytes, long[] enabled, Line line) {
        long[] addresses = registers.get(address, Kind.I64);
        GlobalTensor tensor = origin(address);
        MemorySegment memory = tensor.memory();
        boolean inPlace = stored.stream().anyMatch(tensor::overlaps);
        return () -> {
            for (int thread = 0; thread < addresses.length; thread++) {
                if (enabled[thread] == 0) {
                    for (long[] word : words) {
                        word[thread] = 0;
                    }
                    continue;
                }
                long offset = locate(tensor, addresses[thread], bytes, line, thread);
                for (int word = 0; word < words.length; word++) {
                    words[word][thread] = read(memory, offset + 4L * word, bytes);
                }
                for (int part = 0; inPlace && part < bytes; part += tensor.elementBytes()) {
                    long[] readers = reads.computeIfAbsent(addresses[thread] + part, _ -> new long[2]);
                    block.noteRead(readers, 0, block.stamp(line, thread));
                }
            }
            count(addresses, enabled, bytes, line, Counter.GLOBAL_BYTES_READ, Counter.SECTORS_READ);
        };
    }

    Runnable store(Instruction.StoreGlobal store, Line line) {
        long[] addresses = registers.get(store.address(), Kind.I64);
        long[] enabled = registers.get(store.enabled(), Kind.PREDICATE);
        long[][] words = registers.words(store.words());
        GlobalTensor tensor = origin(store.address());
        MemorySegment memory = tensor.memory();
        int bytes = store.bytes();
        return () -> {
            for (int thread = 0; thread < addresses.length; thread++) {
                if (enabled[thread] == 0) {
                    continue;
                }
                long offset = locate(tensor, addresses[thread], bytes, line, thread);
                for (int part = 0; part < bytes; part += tensor.elementBytes()) {
                    claim(tensor, offset + part, line, thread);
                }
                if (bytes == 2) {
                    memory.set(JAVA_SHORT_UNALIGNED, offset, (short) words[0][thread]);
                }
                for (int word = 0; word < bytes / 4; word++) {
                    memory.set(JAVA_INT_UNALIGNED, offset + 4L * word, (int) words[word][thread]);
                }
            }
            count(addresses, enabled, bytes, line, Counter.GLOBAL_BYTES_WRITTEN, Counter.SECTORS_WRITTEN);
        };
    }

    /** Atomics race with nothing but plain accesses, which tracing keeps out of their kernel. */
    Runnable atomic(Instruction.Atomic atomic, Line line) {
        long[] addresses = registers.get(atomic.address(), Kind.I64);
        long[] enabled = registers.get(atomic.enabled(), Kind.PREDICATE);
        GlobalTensor tensor = origin(atomic.address());
        Slot values = registers.get(
                Registers.require(atomic.value(), Kind.of(tensor.host().type())));
        int bytes = tensor.elementBytes();
        return () -> {
            for (int thread = 0; thread < addresses.length; thread++) {
                if (enabled[thread] != 0) {
                    long offset = locate(tensor, addresses[thread], bytes, line, thread);
                    tensor.host().join(atomic.function(), offset, values.bits(thread));
                }
            }
            count(addresses, enabled, bytes, line, Counter.GLOBAL_BYTES_WRITTEN, Counter.SECTORS_WRITTEN);
        };
    }

    private GlobalTensor origin(Operand address) {
        GlobalTensor tensor = origins.get(address);
        if (tensor == null) {
            throw new IllegalStateException(address + " is not computed from a tensor's address");
        }
        return tensor;
    }

    /** The offset of an access, which must be aligned and cover only elements. */
    private long locate(GlobalTensor tensor, long address, int bytes, Line line, int thread) {
        long offset = address - tensor.memory().address();
        boolean inside = tensor.holds(offset, bytes);
        if (!inside || (address & (bytes - 1)) != 0) {
            throw block.fault(
                    line,
                    thread,
                    "%s: %s bytes at byte %s of %s"
                            .formatted(inside ? "is misaligned" : "goes out of bounds", bytes, offset, tensor));
        }
        return offset;
    }

    /** Checks that a write to an element is in order with every other access to it. */
    private void claim(GlobalTensor tensor, long offset, Line line, int thread) {
        long element = offset / tensor.elementBytes();
        GlobalTensor.Page page = tensor.page(element);
        int index = (int) (element % GlobalTensor.Page.ELEMENTS);
        int owner = page.claim(index, (int) block.index());
        if (owner != block.index()) {
            throw block.fault(line, thread, writing(tensor, offset) + ", as block " + owner + " does");
        }
        long written = page.swap(index, block.stamp(line, thread));
        if (!block.isOrdered(written, thread)) {
            throw block.race(line, thread, writing(tensor, offset), written, "wrote");
        }
        long[] readers = reads.isEmpty() ? null : reads.get(tensor.memory().address() + offset);
        long read = readers == null ? 0 : block.unorderedRead(readers, 0, thread);
        if (read != 0) {
            throw block.race(line, thread, writing(tensor, offset), read, "read");
        }
    }

    private void count(long[] addresses, long[] enabled, int bytes, Line line, Counter moved, Counter touched) {
        for (int warp = 0; warp < addresses.length; warp += WARP) {
            int distinct = 0;
            for (int thread = warp; thread < warp + WARP; thread++) {
                if (enabled[thread] != 0) {
                    line.add(moved, bytes);
                    distinct = addSector(addresses[thread] / SECTOR_BYTES, distinct);
                }
            }
            line.add(touched, distinct);
        }
    }

    private int addSector(long sector, int distinct) {
        for (int i = distinct - 1; i >= 0; i--) {
            if (sectors[i] == sector) {
                return distinct;
            }
        }
        sectors[distinct] = sector;
        return distinct + 1;
    }

    private static long read(MemorySegment memory, long offset, int bytes) {
        return bytes == 2
                ? Short.toUnsignedInt(memory.get(JAVA_SHORT_UNALIGNED, offset))
                : memory.get(JAVA_INT_UNALIGNED, offset);
    }

    private static String writing(GlobalTensor tensor, long offset) {
        return "writes byte " + offset + " of '" + tensor.name() + "'";
    }
}
