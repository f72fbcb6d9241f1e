package dev.tilesmith.runtime;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;

class ParallelTest {
    @Test
    void runningOutOfMemoryOnAWorkerLooksAsItDoesOnTheCaller() {
        assertThatThrownBy(() -> Parallel.map(List.of(1, 2), _ -> {
                    throw new OutOfMemoryError();
                }))
                .isInstanceOf(OutOfMemoryError.class);
    }
}
