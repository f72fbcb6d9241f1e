package dev.tilesmith.codegen.thread;

import dev.tilesmith.codegen.thread.Instruction.SharedAddress;
import java.util.List;

/** Where {@code wgmma} finds an operand. */
public sealed interface MatrixSource {
    List<Operand> operands();

    /** Four words in each thread, as for A of {@code mma.m16n8k16}. */
    record Words(List<Operand> operands) implements MatrixSource {}

    /**
     * A matrix in shared memory.
     *
     * @param origin is added to the start address in {@code bits}; the same in all of a warp group
     * @param bits the 64 bits that PTX defines
     * @param transposed whether neighbours in memory lie along M or N, rather than along K
     */
    record Descriptor(SharedAddress origin, long bits, boolean transposed) implements MatrixSource {
        @Override
        public List<Operand> operands() {
            return List.of(origin.offset(), Operand.of((int) bits), Operand.of((int) (bits >> 32)));
        }
    }
}
