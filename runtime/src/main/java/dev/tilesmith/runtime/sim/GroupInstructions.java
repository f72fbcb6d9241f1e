package dev.tilesmith.runtime.sim;

import static dev.tilesmith.runtime.sim.Block.WARP;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.MatrixSource;
import dev.tilesmith.ir.DType;
import java.util.function.IntConsumer;

/**
 * The steps of {@code wgmma}. A product is computed as it starts; {@link GroupRegisters} and {@link AsyncProxy} fault
 * on whatever could tell that from its finishing later.
 *
 * <p>Descriptors are decoded as the PTX manual defines them, apart from the compiler's encoding.
 */
final class GroupInstructions {
    private static final int GROUP = 4 * WARP, M = 64, K = 16, MOST_N = 256;

    private final SharedMemory memory;
    private final Registers registers;
    private final Block block;
    private final double[][] left = new double[M][K];
    private final double[][] rightTransposed = new double[MOST_N][K];

    GroupInstructions(SharedMemory memory, Registers registers, Block block) {
        this.memory = memory;
        this.registers = registers;
        this.block = block;
    }

    Runnable mma(Instruction.GroupMma mma, Line line) {
        int n = 2 * mma.sums().size();
        if (block.threads() % GROUP != 0 || n % 8 != 0 || n > MOST_N) {
            throw new IllegalStateException(mma + " needs whole warp groups, and N of 8, 16, ... 256");
        }
        IntConsumer gatherA = switch (mma.a()) {
            case MatrixSource.Words words -> gather(words, mma.type());
            case MatrixSource.Descriptor matrix -> gather(matrix, mma.type(), left, M, line);
        };
        IntConsumer gatherB = gather(mma.b(), mma.type(), rightTransposed, n, line);
        float[][] sums = mma.sums().stream()
                .map(sum -> (mma.adds() ? registers.get(sum) : registers.define(sum)).floats())
                .toArray(float[][]::new);
        return () -> {
            for (int group = 0; group < block.threads(); group += GROUP) {
                gatherA.accept(group);
                gatherB.accept(group);
                for (int i = 0; i < sums.length; i++) {
                    for (int thread = 0; thread < GROUP; thread++) {
                        sums[i][group + thread] = WarpInstructions.dot(
                                mma.adds() ? sums[i][group + thread] : 0,
                                left[16 * (thread / WARP) + Fragments.rowOfC(thread % WARP, i % 4)],
                                rightTransposed[8 * (i / 4) + Fragments.columnOfC(thread % WARP, i)]);
                    }
                }
            }
        };
    }

    /** Each warp of a group holds 16 rows. */
    private IntConsumer gather(MatrixSource.Words source, DType type) {
        long[][] words = registers.words(source.operands());
        return group -> {
            for (int thread = 0; thread < GROUP; thread++) {
                int lane = thread % WARP;
                for (int i = 0; i < 8; i++) {
                    left[16 * (thread / WARP) + Fragments.rowOfA(lane, i)][Fragments.columnOfA(lane, i)] =
                            type.decode(Fragments.half(words[i / 2][group + thread], i));
                }
            }
        };
    }

    private IntConsumer gather(MatrixSource.Descriptor source, DType type, double[][] matrix, int size, Line line) {
        if (source.bits() >>> 46 != 1 << 16) {
            throw new IllegalStateException(source + " must have the 128-byte swizzle, at base offset 0");
        }
        long[] offsets = registers.get(source.origin().offset(), Kind.I32);
        int region = source.origin().access().region();
        return group -> {
            for (int thread = group; thread < group + GROUP; thread++) {
                if (offsets[thread] != offsets[group]) {
                    throw block.fault(line, thread, "gives wgmma another descriptor than thread " + group);
                }
            }
            int base = memory.start(region);
            long descriptor = source.bits() + (((base + offsets[group]) & 0x3ffff) >> 4);
            for (int i = 0; i < size; i++) {
                for (int k = 0; k < K; k++) {
                    int address = address(descriptor, source.transposed(), i, k);
                    int cell = memory.locate(region, address - base, 2, line, group);
                    matrix[i][k] = type.decode(memory.readForProduct(region, cell, line, group));
                }
            }
        };
    }

    /** Where element {@code k} of row {@code i} of A, or of column {@code i} of B, lies. */
    private static int address(long descriptor, boolean transposed, int i, int k) {
        int start = field(descriptor, 0), leading = field(descriptor, 16);
        int stride = field(descriptor, 32);
        int plain = transposed
                ? start + i % 64 * 2 + i / 64 * leading + k % 8 * 128 + k / 8 * stride
                : start + i % 8 * 128 + i / 8 * stride + k * 2;
        return plain ^ (((plain >> 7) & 7) << 4);
    }

    private static int field(long descriptor, int lowestBit) {
        return (int) ((descriptor >> lowestBit) & 0x3fff) << 4;
    }
}
