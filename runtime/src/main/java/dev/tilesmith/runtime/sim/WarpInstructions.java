package dev.tilesmith.runtime.sim;

import static dev.tilesmith.runtime.sim.Block.WARP;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.ir.DType;
import dev.tilesmith.runtime.host.Slot;
import java.util.stream.Stream;

/** The steps of instructions that join the registers of a warp's lanes. */
final class WarpInstructions {
    private static final int M = 16, N = 8, K = 16;

    private final Registers registers;
    private final double[][] left = new double[M][K];
    private final double[][] rightTransposed = new double[N][K];
    private final short[][] square = new short[8][8];

    WarpInstructions(Registers registers) {
        this.registers = registers;
    }

    Runnable shuffle(Instruction.Shuffle shuffle) {
        if (shuffle.value().kind() == Kind.I64 || shuffle.laneMask() >= WARP) {
            throw new IllegalStateException(shuffle + " must move 32 bits within a warp");
        }
        Slot value = registers.get(
                Registers.require(shuffle.value(), shuffle.result().kind()));
        Slot result = registers.define(shuffle.result());
        return () -> {
            for (int thread = 0; thread < result.size(); thread++) {
                result.setBits(thread, value.bits(thread ^ shuffle.laneMask()));
            }
        };
    }

    Runnable transpose(Instruction.TransposeMatrix transpose) {
        long[] source = registers.get(transpose.word(), Kind.I32);
        long[] result = registers.define(transpose.result()).integers();
        return () -> {
            for (int warp = 0; warp < result.length; warp += WARP) {
                for (int lane = 0; lane < WARP; lane++) {
                    for (int i = 0; i < 2; i++) {
                        square[Fragments.row(lane, i, false)][Fragments.column(lane, i, false)] =
                                Fragments.half(source[warp + lane], i);
                    }
                }
                for (int lane = 0; lane < WARP; lane++) {
                    result[warp + lane] = Fragments.word(transposed(lane, 0), transposed(lane, 1));
                }
            }
        };
    }

    Runnable mma(Instruction.Mma mma) {
        long[][] a = registers.words(mma.a());
        long[][] b = registers.words(mma.b());
        float[][] c = floats(mma.c().stream().map(sum -> registers.get(Registers.require(sum, Kind.F32))));
        float[][] d = floats(mma.d().stream().map(registers::define));
        return () -> {
            for (int warp = 0; warp < d[0].length; warp += WARP) {
                gather(mma.type(), a, b, warp);
                for (int lane = 0; lane < WARP; lane++) {
                    multiply(c, d, warp, lane);
                }
            }
        };
    }

    private void gather(DType type, long[][] a, long[][] b, int warp) {
        for (int lane = 0; lane < WARP; lane++) {
            for (int i = 0; i < 8; i++) {
                left[Fragments.rowOfA(lane, i)][Fragments.columnOfA(lane, i)] =
                        type.decode(Fragments.half(a[i / 2][warp + lane], i));
            }
            for (int i = 0; i < 4; i++) {
                rightTransposed[Fragments.columnOfB(lane)][Fragments.rowOfB(lane, i)] =
                        type.decode(Fragments.half(b[i / 2][warp + lane], i));
            }
        }
    }

    private void multiply(float[][] c, float[][] d, int warp, int lane) {
        for (int i = 0; i < 4; i++) {
            d[i][warp + lane] = dot(
                    c[i][warp + lane], left[Fragments.rowOfC(lane, i)], rightTransposed[Fragments.columnOfC(lane, i)]);
        }
    }

    /** Tensor cores keep the products exact and round only their sum. */
    static float dot(float start, double[] row, double[] column) {
        double sum = start;
        for (int k = 0; k < K; k += 4) {
            sum += (row[k] * column[k] + row[k + 1] * column[k + 1])
                    + (row[k + 2] * column[k + 2] + row[k + 3] * column[k + 3]);
        }
        return (float) sum;
    }

    private short transposed(int lane, int i) {
        return square[Fragments.row(lane, i, true)][Fragments.column(lane, i, true)];
    }

    private static float[][] floats(Stream<Slot> slots) {
        return slots.map(Slot::floats).toArray(float[][]::new);
    }
}
