package dev.tilesmith.runtime.sim;

import static dev.tilesmith.runtime.sim.Assembly.FIRST;
import static dev.tilesmith.runtime.sim.Assembly.X;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.Opcode;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.codegen.thread.Operand.Register;
import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Location;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.runtime.host.Matrix;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What instructions compute and what they are counted as. */
class InstructionTest {
    private final Assembly code = new Assembly().line(1);

    /** Fills the first 1024 bytes of shared memory with 16-bit elements. */
    private void stage(Matrix.Content content) {
        code.x = Matrix.dense(DType.F16, 64, 8).fill(content);
        code.copy(0, Operand.TRUE).add(new Instruction.WaitCopies(0)).barrier(true);
    }

    private List<Operand> loadMatrices(int count, int firstRow, boolean transposed) {
        List<Register> words = code.fresh(Kind.I32, count);
        Operand row = code.apply(Primitive.AND, code.each(0, 16, 0), Operand.of(511));
        Operand offset = code.apply(Primitive.ADD, row, Operand.of(16 * firstRow));
        code.add(new Instruction.LoadMatrix(words, Assembly.shared(FIRST, offset), transposed));
        return List.copyOf(words);
    }

    private static int pair(float low, float high) {
        return Fragments.word(DType.F16.encode(low), DType.F16.encode(high));
    }

    @Test
    void fourLanesHoldARowOfAMatrixOrItsColumnIfTransposed() {
        stage((row, column) -> 10 * row + column);
        List<Operand> plain = loadMatrices(2, 0, false);
        Register moved = code.fresh(Kind.I32, 1).getFirst();
        code.add(new Instruction.TransposeMatrix(moved, plain.get(0)));
        int[] words = code.output(List.of(
                        plain.get(0), plain.get(1), loadMatrices(1, 0, true).get(0), moved))
                .results(4 * 32);
        int lane = 14;
        assertThat(IntStream.range(0, 4).map(i -> words[4 * lane + i]))
                .containsExactly(pair(34, 35), pair(114, 115), pair(43, 53), pair(43, 53));
    }

    @Test
    void aTransposedStoreWritesColumns() {
        stage((row, column) -> 10 * row + column);
        code.add(new Instruction.StoreMatrix(
                Assembly.shared(FIRST, code.each(0, 16, 2048)), loadMatrices(4, 0, false), true));
        code.barrier(false).output(code.loadShared(FIRST, code.each(0, 16, 2048), 4));
        assertThat(code.results(10)).startsWith(pair(0, 10), pair(1, 11)).endsWith(pair(81, 91));
    }

    @Test
    void multipliesFragmentsAsTheManualLaysThemOut() {
        // Rows 0 to 15 hold the left half of A, 16 to 31 its right half, and 32 to 47 hold B.
        Matrix.Content stored = (row, column) -> (row * row + 3 * column) % 17 - 8;
        stage(stored);
        List<Register> d = code.fresh(Kind.F32, 4);
        code.add(new Instruction.Mma(
                d,
                loadMatrices(4, 0, false),
                loadMatrices(2, 32, true),
                Collections.nCopies(4, Operand.of(0.5f)),
                DType.F16));
        int[] bits = code.output(d.stream()
                        .map(sum -> code.compute(Opcode.BITCAST, Kind.I32, sum))
                        .toList())
                .results(4 * 64);
        for (int i = 0; i < bits.length; i++) {
            int row = i / 16 % 8 + i % 4 / 2 * 8;
            int column = i / 4 % 4 * 2 + i % 2;
            double product = IntStream.range(0, 16)
                    .mapToDouble(k -> stored.at(row + k / 8 * 16, k % 8) * stored.at(32 + k, column))
                    .sum();
            assertThat(Float.intBitsToFloat(bits[i])).isEqualTo((float) product + 0.5f);
        }
    }

    @Test
    void shiftsShufflesAndPacks() {
        Register neighbour = code.fresh(Kind.I32, 1).getFirst();
        code.add(new Instruction.Shuffle(neighbour, code.thread, 5));
        code.output(List.of(
                neighbour,
                code.compute(Opcode.SHIFT_RIGHT, Kind.I32, Operand.of(-1), Operand.of(28)),
                code.compute(Opcode.PACK, Kind.I32, Operand.of(-2), Operand.of(0x10003)),
                code.compute(Opcode.PACK_BF16, Kind.I32, Operand.of(1f), Operand.of(-2f))));
        assertThat(code.results(5)).containsExactly(5, 15, 0x3fffe, 0xc0003f80, 4);
    }

    @Test
    void aVoteReachesEveryThreadAndOrdersTheBlock() {
        Register any = code.fresh(Kind.PREDICATE, 1).getFirst();
        code.storeShared(FIRST, code.each(0, 4, 0), List.of(code.thread));
        code.add(new Instruction.Vote(any, code.only(40)));
        Operand offset = code.each(0, 4, 0);
        List<Operand> words = code.loadShared(FIRST, code.each(32, 4, 0), 4);
        code.add(new Instruction.StoreGlobal(code.address(Assembly.Y, offset), words, 4, any));
        assertThat(code.results(2)).containsExactly(32, 33);
    }

    @Test
    void aCopyOfWhatDoesNotExistReadsNothingAndWritesZeros() {
        code.x = Matrix.dense(DType.I32, 1, 4).fill((_, _) -> 7);
        code.copy(0, code.only(0)).add(new Instruction.WaitCopies(0));
        assertThat(code.output(code.loadShared(FIRST, code.each(0, 16, 0), 4)).results(3))
                .containsExactly(7, 0, 0);
        assertThat(code.run(1).total(Counter.GLOBAL_BYTES_READ)).isEqualTo(16);
    }

    @ParameterizedTest
    @CsvSource({"4, 4, 1, 0", "4, 8, 2, 1", "4, 128, 32, 31", "8, 8, 2, 0", "16, 16, 4, 0", "16, 64, 16, 12"})
    void countsTheWavefrontsOfAWarp(int bytes, int stride, int wavefronts, int conflicts) {
        code.storeShared(FIRST, code.each(0, stride, 0), Collections.nCopies(bytes / 4, code.thread));
        Report report = code.run(1);
        assertThat(report.total(Counter.SHARED_WAVEFRONTS)).isEqualTo(2 * wavefronts);
        assertThat(report.total(Counter.BANK_CONFLICTS)).isEqualTo(2 * conflicts);
    }

    @Test
    void aBroadcastIsNoConflict() {
        stage((_, _) -> 0);
        code.line(2).loadShared(FIRST, Operand.of(0), 4);
        assertThat(code.run(1).lines().get(new Location("Author.java", 2)))
                .containsEntry(Counter.SHARED_WAVEFRONTS, 2L)
                .containsEntry(Counter.BANK_CONFLICTS, 0L);
    }

    @Test
    void reportsTrafficByLineAndInstructionsByKind() {
        code.loadGlobal(X, code.each(0, 4, 4), 4);
        code.line(2).loadGlobal(X, code.each(0, 64, 0), 16);
        Register index = code.fresh(Kind.I32, 1).getFirst();
        code.line(3).add(new Instruction.Loop(index, Operand.of(5), List.of(new Instruction.Barrier(true))));
        Report report = code.run(10);
        assertThat(report.instructions()).containsEntry("load_global", 40L).containsEntry("barrier", 100L);
        assertThat(report.toString().replaceAll(" +", " "))
                .contains(
                        "planted: 10 blocks of 64 threads, 8192 bytes of shared memory\n",
                        "Author.java:1 140 0 0 2560 0 100 0 0 0\n",
                        "Author.java:2 140 0 0 10240 0 640 0 0 0\n",
                        "Author.java:3 120 0 0 0 0 0 0 50 0\n");
    }
}
