package dev.tilesmith.runtime.sim;

import static dev.tilesmith.runtime.sim.Assembly.FIRST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.MatrixSource;
import dev.tilesmith.codegen.thread.Opcode;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.codegen.thread.Operand.Register;
import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.runtime.host.KernelFault;
import dev.tilesmith.runtime.host.Matrix;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One warp group multiplies a 64 x 16 matrix in registers by a 16 x 8 one in shared memory. */
class GroupMmaTest {
    private static final int THREADS = 128;

    /** The 128-byte swizzle, and 1024 bytes from each eight rows to the next. */
    private static final long DESCRIPTOR = 0x4000_0040_0001_0000L;

    private final Assembly code = new Assembly(THREADS).line(1);
    private final List<Register> a = code.fresh(Kind.I32, 4), sums = code.fresh(Kind.F32, 4);

    GroupMmaTest() {
        code.x = Matrix.dense(DType.F16, 1, 1024).fill((_, column) -> column);
        a.forEach(word -> code.add(new Instruction.Move(word, Operand.of(0))));
        sums.forEach(sum -> code.add(new Instruction.Move(sum, Operand.of(0f))));
    }

    private void multiply(Operand origin, long descriptor, boolean transposed) {
        code.add(new Instruction.GroupMma(
                sums,
                true,
                new MatrixSource.Words(List.copyOf(a)),
                new MatrixSource.Descriptor(Assembly.shared(FIRST, origin), descriptor, transposed),
                DType.F16));
    }

    private void perform(String steps) {
        for (String step : steps.split(" ", -1)) {
            switch (step) {
                case "store" -> code.storeShared(FIRST, code.each(0, 16, 0), List.copyOf(a));
                case "copy" -> code.copy(0, Operand.TRUE);
                case "land" -> code.add(new Instruction.WaitCopies(0));
                case "proxy" -> code.add(new Instruction.FenceProxy());
                case "barrier" -> code.barrier(true);
                case "fence" -> code.add(new Instruction.FenceProducts(sums, List.copyOf(a)));
                case "mma" -> multiply(Operand.of(0), DESCRIPTOR, false);
                case "scatter" -> multiply(code.each(0, 16, 0), DESCRIPTOR, false);
                case "commit" -> code.add(new Instruction.CommitProducts());
                case "wait" -> code.add(new Instruction.WaitProducts(0, sums, List.of()));
                case "wait1" -> code.add(new Instruction.WaitProducts(1, List.of(), List.of()));
                case "getSum" -> code.compute(Opcode.BITCAST, Kind.I32, sums.getFirst());
                case "setSum" -> code.add(new Instruction.Move(sums.getLast(), Operand.of(1f)));
                case "setA" -> code.add(new Instruction.Move(a.getLast(), Operand.of(0)));
                default -> throw new AssertionError(step);
            }
        }
    }

    private void assertFault(String fault) {
        assertThatThrownBy(() -> code.run(1))
                .isInstanceOf(KernelFault.class)
                .hasMessageContainingAll("Author.java:1", fault);
    }

    /** A is 1 in column 9 alone, so each row of the product is row 9 of B. */
    @ParameterizedTest
    @CsvSource({
        "false, 0, 9 65 153 209 297 353 441 497",
        "false, 2, 25 81 137 193 313 369 425 481",
        "true, 0, 584 585 586 587 588 589 590 591"
    })
    void aDescriptorLeadsThroughTheSwizzle(boolean transposed, int start, String row) {
        Operand holdsColumn9 =
                code.apply(Primitive.EQ, code.apply(Primitive.AND, code.thread, Operand.of(3)), Operand.of(0));
        Register word = code.fresh(Kind.I32, 1).getFirst();
        code.add(new Instruction.Apply(
                word, Primitive.SELECT, List.of(holdsColumn9, Operand.of(0x3c000000), Operand.of(0))));
        a.subList(2, 4).forEach(high -> code.add(new Instruction.Move(high, word)));
        perform("copy land proxy barrier fence");
        multiply(Operand.of(0), DESCRIPTOR + start, transposed);
        perform("commit wait");
        code.output(sums.subList(0, 2).stream()
                .map(sum -> code.compute(Opcode.CONVERT, Kind.I32, sum))
                .toList());
        int[] expected = Stream.of(row.split(" ")).mapToInt(Integer::parseInt).toArray();
        assertThat(code.results(2 * THREADS))
                .isEqualTo(IntStream.range(0, 2 * THREADS)
                        .map(i -> expected[i % 8])
                        .toArray());
    }

    @ParameterizedTest
    @CsvSource({
        "store barrier, no proxy fence",
        "proxy store barrier, no proxy fence",
        "store barrier proxy, no proxy fence",
        "copy proxy land barrier, no proxy fence",
        "copy proxy barrier, before thread 0 has waited for its cp.async",
        "proxy barrier, uninitialised"
    })
    void anOperandThatIsNotPublished(String before, String fault) {
        perform(before + " fence mma commit wait");
        assertFault(fault);
    }

    @ParameterizedTest
    @CsvSource({
        "mma, no wgmma.fence",
        "fence setSum mma, no wgmma.fence",
        "fence setA mma, no wgmma.fence",
        "fence mma commit wait getSum mma, no wgmma.fence",
        "fence scatter, another descriptor than thread 0",
        "fence mma commit getSum, reads a sum of wgmma before its wait",
        "fence mma wait getSum, reads a sum of wgmma before its wait",
        "fence mma commit wait1 getSum, reads a sum of wgmma before its wait",
        "fence mma commit setSum, writes a register of wgmma before its wait",
        "fence mma commit setA, writes a register of wgmma before its wait",
        "fence mma commit barrier store, before the wait for a wgmma that reads it",
        "fence mma commit wait1 barrier copy, before the wait for a wgmma that reads it",
        "fence mma commit barrier wait store, no block barrier since the wait"
    })
    void aProductThatIsDisturbed(String steps, String fault) {
        perform("store proxy barrier " + steps);
        assertFault(fault);
    }

    @Test
    void everyRemedyTogether() {
        perform("store proxy barrier fence mma mma commit commit wait1 getSum setSum setA barrier");
        perform("copy land proxy barrier fence mma commit wait getSum");
        assertThat(code.run(3).instructions()).containsEntry("group_mma", 3L * 3 * 4);
    }
}
