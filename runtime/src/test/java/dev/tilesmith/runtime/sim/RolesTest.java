package dev.tilesmith.runtime.sim;

import static dev.tilesmith.runtime.sim.Assembly.FIRST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.runtime.host.KernelFault;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Two warps of producers pass a row of shared memory to two of consumers. */
class RolesTest {
    private final Assembly code = new Assembly(2 * Assembly.THREADS);

    private Assembly roles(String producer, String consumer) {
        return code.roles(() -> perform(producer), () -> perform(consumer));
    }

    private void perform(String steps) {
        for (String step : steps.split(" ", -1)) {
            switch (step) {
                case "store" -> code.storeShared(FIRST, code.each(0, 16, 0), List.of(code.each(0, 4, 0)));
                case "copy" -> code.copy(0, Operand.TRUE);
                case "land" -> code.add(new Instruction.WaitCopies(0));
                case "load" -> code.output(code.loadShared(FIRST, code.each(0, 16, 0), 4));
                case "barrier" -> code.barrier(true);
                case "meet" -> code.add(new Instruction.Handover());
                default -> throw new AssertionError(step);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"store meet", "copy land meet"})
    void consumersSeeWhatPrecededAHandover(String producer) {
        assertThat(roles(producer, "meet load").results(Assembly.THREADS))
                .isEqualTo(IntStream.range(0, Assembly.THREADS).map(i -> 4 * i).toArray());
    }

    @ParameterizedTest
    @CsvSource({
        "store barrier, barrier load, which thread 0 wrote",
        "meet store, meet load, which thread 0 wrote",
        "store meet store meet, meet load meet, which thread 0 wrote",
        "copy meet, land meet load, before thread 0 has waited for its cp.async",
        "store meet meet, meet load, thread 0 waits at a handover that another role never reaches",
        "store meet, meet meet, thread 64 waits at a handover that another role never reaches",
        "load meet, store meet, uninitialised"
    })
    void aMissingHandover(String producer, String consumer, String fault) {
        assertThatThrownBy(() -> roles(producer, consumer).run(1))
                .isInstanceOf(KernelFault.class)
                .hasMessageContaining(fault);
    }

    @Test
    void aHandoverCountsAsOneBarrier() {
        assertThat(roles("store meet meet store", "meet load meet").run(1).total(Counter.BLOCK_BARRIERS))
                .isEqualTo(2);
    }
}
