package dev.tilesmith.runtime.sim;

import static dev.tilesmith.runtime.sim.Assembly.FIRST;
import static dev.tilesmith.runtime.sim.Assembly.REGION_BYTES;
import static dev.tilesmith.runtime.sim.Assembly.SECOND;
import static dev.tilesmith.runtime.sim.Assembly.X;
import static dev.tilesmith.runtime.sim.Assembly.Y;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.runtime.host.KernelFault;
import dev.tilesmith.runtime.host.Matrix;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Plants each fault, and sees that it is caught and that its remedy is accepted. */
class FaultTest {
    private enum Access {
        READ,
        WRITE
    }

    private enum Fence {
        NONE,
        WARP,
        BLOCK
    }

    private final Assembly code = new Assembly().line(1);

    private void assertFault(String... parts) {
        assertThatThrownBy(() -> code.run(1)).isInstanceOf(KernelFault.class).hasMessageContainingAll(parts);
    }

    private void access(Access access, int flip) {
        switch (access) {
            case READ -> code.loadShared(FIRST, code.each(flip, 4, 0), 4);
            case WRITE -> code.storeShared(FIRST, code.each(flip, 4, 0), List.of(code.thread));
        }
    }

    private void fence(Fence fence) {
        if (fence != Fence.NONE) {
            code.barrier(fence == Fence.BLOCK);
        }
    }

    @Test
    void aLoadPastTheEndNamesLineKernelThreadAndTensor() {
        code.line(7).loadGlobal(X, code.each(0, 4, 4096 - 20), 4);
        assertFault("Author.java:7: kernel planted, block 0: thread 5 goes out of bounds: 4 bytes at byte 4096"
                + " of 'x', which is i32[1, 1024] with strides [1024, 1]");
    }

    @Test
    void aStoreBeforeTheStart() {
        code.storeGlobal(code.each(0, 4, -4), List.of(code.thread));
        assertFault("thread 0 goes out of bounds", "byte -4 of 'y'");
    }

    @Test
    void aVectorThatReachesIntoTheGapBetweenRows() {
        code.x = Matrix.strided(DType.I32, 0, 64, 3, 4, 1);
        code.loadGlobal(X, code.each(0, 16, 0), 8);
        code.run(1);
        code.loadGlobal(X, code.each(0, 16, 0), 16);
        assertFault("goes out of bounds: 16 bytes at byte 0 of 'x'");
    }

    @Test
    void theGapsOfInterleavedAxes() {
        code.x = Matrix.strided(DType.I32, 0, 3, 3, 3, 2);
        code.loadGlobal(X, Operand.of(4 * 4), 4);
        code.run(1);
        code.loadGlobal(X, Operand.of(4 * 9), 4);
        assertFault("goes out of bounds: 4 bytes at byte 36");
    }

    @Test
    void anAddressThatStraysIntoAnotherTensor() {
        code.y = new Matrix(DType.I32, code.x.memory(), 512, 1, 512, 512, 1);
        code.storeGlobal(code.each(0, 4, -256), List.of(code.thread));
        assertFault("goes out of bounds", "'y'");
    }

    @Test
    void aMisalignedGlobalVector() {
        code.x = Matrix.strided(DType.I32, 2, 1, 1024, 1024, 1);
        code.loadGlobal(X, code.each(0, 16, 0), 16);
        assertFault("thread 0 is misaligned: 16 bytes at byte 0 of 'x'");
    }

    @Test
    void aSharedAccessOutsideItsRegion() {
        code.storeShared(FIRST, code.each(0, 4, REGION_BYTES - 8), List.of(code.thread));
        assertFault("thread 2 goes out of bounds", "shared 'first', which has 8192");
    }

    @Test
    void aMisalignedMatrixRow() {
        code.add(new Instruction.LoadMatrix(
                code.fresh(Kind.I32, 1), Assembly.shared(FIRST, code.each(0, 16, 8)), false));
        assertFault("thread 0 is misaligned: 16 bytes at byte 8 of shared 'first'");
    }

    @Test
    void aReadOfTheUnwrittenHalfOfAWord() {
        code.add(new Instruction.StoreShared(
                Assembly.shared(FIRST, code.each(0, 4, 0)), List.of(code.thread), 2, Operand.TRUE));
        access(Access.READ, 0);
        assertFault("reads byte 2 of shared 'first', which is uninitialised");
    }

    @Test
    void aReadOfWhatAnEarlierBlockLeft() {
        Operand inFirstBlock = code.apply(Primitive.EQ, code.block, Operand.of(0));
        code.add(new Instruction.StoreShared(
                Assembly.shared(FIRST, code.each(0, 4, 0)), List.of(code.thread), 4, inFirstBlock));
        access(Access.READ, 0);
        assertThatThrownBy(() -> code.run(99)).hasMessageContainingAll("block 1:", "uninitialised");
    }

    @Test
    void aReadOfWhatAnOverlappingRegionLeft() {
        access(Access.WRITE, 0);
        code.line(2)
                .storeShared(SECOND, code.each(0, 4, 0), List.of(code.thread))
                .line(3);
        access(Access.READ, 0);
        assertFault("Author.java:3", "uninitialised", "written to 'second' at Author.java:2");
    }

    @ParameterizedTest
    @CsvSource({
        "0, NONE, ",
        "1, NONE, no warp or block barrier",
        "1, WARP, ",
        "1, BLOCK, ",
        "32, NONE, no block barrier",
        "32, WARP, no block barrier",
        "32, BLOCK, "
    })
    void eachHazardNeedsABarrierThatCoversBothThreads(int flip, Fence fence, String missing) {
        for (Access earlier : Access.values()) {
            for (Access later : Access.values()) {
                FaultTest pair = new FaultTest();
                pair.access(Access.WRITE, 0);
                pair.code.barrier(true).line(2);
                pair.access(earlier, 0);
                pair.fence(fence);
                pair.code.line(3);
                pair.access(later, flip);
                if (missing == null || (earlier == Access.READ && later == Access.READ)) {
                    assertThat(pair.code.run(3).blocks()).isEqualTo(3);
                } else {
                    pair.assertFault(
                            "Author.java:3",
                            later == Access.READ ? "thread 0 reads" : "thread 0 writes",
                            "thread " + flip + (earlier == Access.READ ? " read" : " wrote") + " at Author.java:2",
                            missing);
                }
            }
        }
    }

    @Test
    void laterReadersDoNotHideOneFromAnotherWarp() {
        access(Access.WRITE, 0);
        code.barrier(true);
        for (int flip : new int[] {32, 1, 2, 0}) {
            access(Access.READ, flip);
        }
        code.barrier(false);
        access(Access.WRITE, 0);
        assertFault("thread 0 writes", "thread 32 read", "no block barrier");
    }

    @Test
    void twoThreadsWriteOneWordInOneInstruction() {
        code.storeShared(FIRST, Operand.of(0), List.of(code.thread));
        assertFault("thread 1 writes byte 0", "thread 0 wrote");
    }

    @Test
    void aCopyIsReadBeforeTheWaitThatCoversIt() {
        code.copy(0, Operand.TRUE).line(2).copy(1024, Operand.TRUE);
        code.add(new Instruction.WaitCopies(1)).barrier(true).line(3);
        assertThat(code.output(code.loadShared(FIRST, code.each(32, 4, 0), 4)).results(2))
                .containsExactly(32, 33);
        code.loadShared(FIRST, code.each(0, 16, 1024), 4);
        assertFault("Author.java:3", "before thread 0 has waited for its cp.async from Author.java:2");
    }

    @Test
    void aWaitDoesNotCoverAnUncommittedCopy() {
        Operand at = code.each(0, 4, 0);
        code.add(new Instruction.CopyAsync(
                Assembly.shared(FIRST, at), code.address(X, at), 4, Operand.TRUE, Operand.TRUE));
        code.add(new Instruction.WaitCopies(0));
        access(Access.READ, 0);
        assertFault("reads byte 0", "has waited");
    }

    @Test
    void aCopyIsOverwrittenBeforeItsWait() {
        code.copy(0, Operand.TRUE).barrier(true);
        access(Access.WRITE, 0);
        assertFault("overwrites byte 0", "has waited");
    }

    @Test
    void aBarrierBeforeTheWaitDoesNotPublishACopy() {
        code.copy(0, Operand.TRUE).barrier(true).add(new Instruction.WaitCopies(0));
        code.loadShared(FIRST, code.each(0, 16, 0), 16);
        code.run(1);
        code.loadShared(FIRST, code.each(32, 16, 0), 16);
        assertFault("thread 32 wrote", "no block barrier");
    }

    @Test
    void aCopyStartsWhileItsTargetIsBeingRead() {
        code.copy(0, Operand.TRUE).add(new Instruction.WaitCopies(0)).barrier(true);
        code.loadShared(FIRST, code.each(32, 16, 0), 16);
        code.copy(0, Operand.TRUE);
        assertFault("thread 0 writes", "thread 32 read");
    }

    @Test
    void twoBlocksWriteOneElement() {
        code.output(List.of(code.thread));
        assertThatThrownBy(() -> code.run(2)).hasMessageMatching(".*writes byte 0 of 'y', as block [01] does");
    }

    @Test
    void twoThreadsWriteOneElement() {
        code.output(List.of(code.thread)).storeGlobal(code.each(32, 4, 0), List.of(code.thread));
        assertFault("writes byte 128 of 'y', which thread 32 wrote");
    }

    @Test
    void aStoreInPlaceOvertakesAnotherThreadsLoad() {
        code.output(code.loadGlobal(Y, code.each(32, 4, 0), 4));
        assertFault("writes byte 0 of 'y', which thread 32 read");
    }

    @Test
    void threadsTakeDifferentPaths() {
        code.add(new Instruction.Branch(code.only(9), List.of(), List.of()));
        assertFault("thread 9 takes another path than thread 0");
    }
}
