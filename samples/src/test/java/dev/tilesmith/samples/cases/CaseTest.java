package dev.tilesmith.samples.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.InputException;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CaseTest {
    @Test
    void readsEveryField() {
        Case spec = Case.parse(
                "gla",
                "lengths=3+0+4,H=2,K=8,V=4,gates=gk+gv,decay=spiky,dtype=f16,dtypes.gk=f32,heads.q=1,"
                        + "key-bias=1.5,state,sliced,backward=false,options.scale=.5,options.reverse,options.head-first");
        assertThat(List.of(spec.size("B"), spec.size("T"), spec.sequences())).containsExactly(1L, 7L, 3L);
        assertThat(spec.gates()).containsExactly("gk", "gv");
        assertThat(spec.decay()).isEqualTo(Decay.SPIKY);
        assertThat(spec.dtype()).isEqualTo(DType.F16);
        assertThat(spec.dtypes()).isEqualTo(Map.of("gk", DType.F32));
        assertThat(spec.heads()).isEqualTo(Map.of("q", 1L));
        assertThat(spec.keyBias()).isEqualTo(1.5);
        assertThat(List.of(spec.state(), spec.backward(), spec.headFirst(), spec.sliced()))
                .containsExactly(true, false, true, true);
        assertThat(spec.scalars()).isEqualTo(Map.of("scale", 0.5f));
        assertThat(spec.flags()).containsExactly("reverse");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "b=2,t=512,d=64,DTYPE=F32",
                " B = 2 , T = 512 , D = 64 , dtype = f32 , ",
                "B=2 T=512\tD=64\u00a0dtype=f32\r\n"
            })
    void spacesAndLetterCaseDoNotMatter(String shape) {
        assertThat(Case.parse("hgrn", shape)).isEqualTo(Case.parse("hgrn", "B=2,T=512,D=64,dtype=f32"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
          B=2,b=3                | gives B twice
          B=-1                   | B is -1 but must be a whole number
          B=1.5                  | must be a whole number
          T=99999999999999999999 | from 0 to 2000000000
          T=4,096                | cannot read '096'
          2x512x64               | no field '2x512x64'
          B=                     | write NAME=VALUE
          dtype=f64              | one of bf16, f16, f32
          backwards=false        | no field 'backwards'
          state=yes              | true or false
          heads=2                | heads.NAME
          B=1,lengths=3+4        | either B and T, or lengths
          options.scale=1e99     | a finite number
          """)
    void namesWhatIsWrong(String shape, String message) {
        assertThatThrownBy(() -> Case.parse("hgrn", shape))
                .isInstanceOf(InputException.class)
                .hasMessageContaining(message);
    }

    @Property(tries = 2000, seed = "1")
    void anyTextGivesACaseOrOneLine(@ForAll("shapes") String shape) {
        try {
            assertThat(Case.parse("hgrn", shape).sizes().values()).allMatch(size -> size >= 0);
        } catch (InputException e) {
            assertThat(e.getMessage()).hasLineCount(1);
        }
    }

    @Provide
    Arbitrary<String> shapes() {
        return Arbitraries.of(
                        "B",
                        "t",
                        "=",
                        "=",
                        ",",
                        ",",
                        "+",
                        ".",
                        "-",
                        " ",
                        "\n",
                        "1",
                        "07",
                        "1e9",
                        "9999999999",
                        "heads",
                        "options",
                        "gates",
                        "lengths",
                        "dtypes",
                        "op",
                        "name",
                        "true",
                        "f32",
                        "é")
                .list()
                .ofMaxSize(10)
                .map(pieces -> String.join("", pieces));
    }
}
