package dev.tilesmith.samples.cases;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.samples.Problem;
import dev.tilesmith.samples.Sample;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Edits of valid shapes reach the checks behind the parser, which random text seldom does. */
class ShapeFuzzTest {
    private static final List<String> FIELDS = List.of(
            "B",
            "T",
            "H",
            "K",
            "V",
            "D",
            "M",
            "N",
            "heads",
            "heads.q",
            "heads.w",
            "dtype",
            "dtypes",
            "dtypes.g",
            "dtypes.h0",
            "gates",
            "lengths",
            "state",
            "backward",
            "decay",
            "name",
            "op",
            "options",
            "options.scale",
            "options.reverse",
            "options.head-first");
    private static final List<String> VALUES = List.of(
            "0",
            "1",
            "3",
            "-1",
            "64",
            "2147483647",
            "2147483648",
            "999999999999999999",
            "99999999999999999999",
            "1e3",
            "1e999",
            ".5",
            "nan",
            "true",
            "false",
            "f32",
            "i64",
            "bool",
            "g+gk",
            "0+128",
            "2147483647+2147483647",
            "+",
            "weak",
            "\u0661",
            "\0");

    @ParameterizedTest
    @MethodSource("dev.tilesmith.samples.Catalog#all")
    void anEditedShapeGivesAProblemOrOneLine(Sample sample) {
        Random random = new Random(1);
        int accepted = 0;
        for (int round = 0; round < 2000; round++) {
            String shape = sample.example();
            for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
                shape = edited(shape, random);
            }
            try {
                assertThat(Problem.of(Case.parse(sample.name(), shape), 0).leastBytes())
                        .as(shape)
                        .isNotNegative();
                accepted++;
            } catch (InputException e) {
                assertThat(e.getMessage()).as(shape).hasLineCount(1);
            } catch (RuntimeException e) {
                throw new AssertionError(shape, e);
            }
        }
        assertThat(accepted).isBetween(20, 1980);
    }

    private static String edited(String shape, Random random) {
        String field = FIELDS.get(random.nextInt(FIELDS.size())), value = VALUES.get(random.nextInt(VALUES.size()));
        int at = random.nextInt(shape.length());
        return switch (random.nextInt(4)) {
            case 0 -> shape + "," + field + "=" + value;
            case 1 -> shape.substring(0, at) + (char) random.nextInt(256) + shape.substring(at + 1);
            default -> shape.substring(0, at) + shape.substring(at).replaceFirst("=[^,]*", "=" + value);
        };
    }
}
