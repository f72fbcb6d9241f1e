package dev.tilesmith.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.tilesmith.runtime.Device;
import dev.tilesmith.samples.Catalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UsageTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
          bnech                                                  | there is no command 'bnech'; use list, run,
          cache prune                                            | there is no command 'prune'; use clear,
          run hgrn --shape B=1,T=2,D=3 --gpu -1                  | counted from 0
          run gla --shape B=1,T=2,H=1,K=2,V=2 --scalar scale=NaN | the option scale is NaN
          bench --suite ../benchmark/h100.jsonl --only hgrn,glaa | 'glaa' in --only selects no case
          run hgrn --chek                                        | see 'tilesmith run --help'
          run hgrn --backend tpu                                 | --backend
          run                                                    | name an operator
          run rnn --shape B=1                                    | there is no operator 'rnn'; use hgrn,
          run hgrn                                               | --shape B=2,T=512,D=128
          run hgrn --input f                                     | add --output FILE or --check
          run hgrn --input f --shape B=1 --check                 | leave out --shape
          run hgrn --shape B=1,T=2                               | needs the size D
          run hgrn --shape B=1,T=2,D=0                           | D is 0
          run hgrn --shape B=1,T=2,D=3,H=4                       | hgrn takes no H
          run hgrn --shape B=1,T=2,D=3,dtypes.q=f32              | dtypes names 'q'
          run hgrn --shape B=1,T=2,D=3,dtypes.g=f16              | 'g' is f16
          run hgrn --shape B=1,T=2,D=3 --reverse                 | no option 'reverse'
          run hgrn --shape B=1,T=2,D=3 --all-configs             | goes with --check
          run hgrn --shape B=1,T=2,D=3 --config BD               | write NAME=V
          run vector-add --shape N=9 --config BLOCK=7            | BLOCK must be one of
          run hgrn --shape B=1,T=2,D=3 --config BX=7             | there is no tunable BX
          run hgrn --shape B=1,T=2,D=64 --config BD=7            | BD must be one of
          run hgrn --shape B=1,T=2,D=3 --budget -1               | 0 or more seconds
          run hgrn --shape B=99999,T=99999,D=99999               | over the limit of 2^40 elements
          run hgrn --shape B=9999,T=9999,D=9999 --check          | of Java heap
          run gla --shape B=1,T=2,H=1,K=2,V=2 --scale NaN        | a finite number
          run gla --shape B=1,T=2,H=1,K=2,V=2,gates=gq           | no gate 'gq'
          run m2rnn --shape B=1,T=2,H=4,K=2,V=2,heads.q=3        | must divide
          run m2rnn --shape B=1,T=2,H=1,K=2,V=2000               | over the limit
          run matmul --shape M=1,N=1,K=1,backward                | matmul takes no backward
          bench hgrn                                             | give the sizes
          bench --suite absent.jsonl                             | no such file
          bench hgrn --shape B=1,T=2,D=3 --repeats 0             | --repeats is 0
          bench hgrn --shape B=1,T=2,D=3 --suite f               | give their own shapes
          tune hgrn --shape B=1,T=2,D=3 --backend cpu            | only a GPU can be tuned
          generate hgrn --shape B=1,T=2,D=3 --arch sm_70         | too old
          generate hgrn --shape B=1,T=2,D=3 --target rust        | --target
          cache                                                  | list, show, merge, export or clear
          cache merge absent.json                                | no such file
          """)
    void wrongUsageGivesOneLineAndStatusTwo(String command, String cause) {
        Outcome.of(command).refused(cause);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "list", "run", "generate", "tune", "bench", "cache", "cache merge", "doctor"})
    void everyCommandHasHelp(String command) {
        assertThat(Outcome.of(command, "--help").done()).contains("Usage: tilesmith " + command);
    }

    @Test
    void listShowsEverySampleWithItsTensorsAndTunables() {
        String out = Outcome.of("list").done();
        Catalog.all().forEach(sample -> assertThat(out).contains(sample.name() + ": ", sample.example()));
        assertThat(Outcome.of("list hgrn").done())
                .containsPattern("in +h0 +\\[N, D] +as x or f32, optional")
                .containsPattern("tunable +num_warps")
                .doesNotContain("matmul");
    }

    @Test
    void doctorCompilesAndRunsAKernel() {
        assertThat(Outcome.of("doctor").done()).containsPattern("nvrtc +ok").containsPattern("cpu +ok");
    }

    @Test
    void askingForAGpuThatIsNotThereFails() {
        assumeTrue(Device.gpuCount() == 0, "there is a GPU");
        for (String command : new String[] {"run --backend cuda", "tune"}) {
            Outcome outcome = Outcome.of(command + " hgrn --shape B=1,T=2,D=3");
            assertThat(outcome.status()).isEqualTo(Main.FAILED);
            assertThat(outcome.err()).hasLineCount(1);
        }
    }
}
