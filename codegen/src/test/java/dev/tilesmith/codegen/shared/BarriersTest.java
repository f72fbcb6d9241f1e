package dev.tilesmith.codegen.shared;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.codegen.thread.SharedAccess;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BarriersTest {
    private static final Map<String, Instruction> STEPS = Map.of(
            "barrier",
            new Instruction.Barrier(true),
            "meet",
            new Instruction.Handover(),
            "common",
            store(0),
            "private",
            store(1));

    @ParameterizedTest
    @CsvSource({
        "barrier common meet, barrier common barrier meet",
        "common barrier meet, common barrier meet",
        "barrier private meet, barrier private meet",
        "barrier meet common meet, barrier meet common meet"
    })
    void onlyAccessesThatRacecheckWouldMisjudgeGetABarrierBeforeTheHandover(String written, String guarded) {
        assertThat(Barriers.insert(withAnotherRole(written), (_, _, _) -> false))
                .isEqualTo(withAnotherRole(guarded));
    }

    private static List<Instruction> withAnotherRole(String steps) {
        return List.of(new Instruction.Roles(List.of(role(steps), role("meet common"))));
    }

    private static List<Instruction> role(String steps) {
        return Arrays.stream(steps.split(" ")).map(STEPS::get).toList();
    }

    private static Instruction store(int region) {
        SharedAccess access = new SharedAccess(region, SharedAccess.Mode.WRITE, List.of(1, 2, 4, 8, 16, 32));
        return new Instruction.StoreShared(
                new Instruction.SharedAddress(access, Operand.of(0)), List.of(Operand.of(0)), 4, Operand.TRUE);
    }
}
