package dev.tilesmith.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tilesmith.dsl.Tile;
import dev.tilesmith.ir.DType;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@ValueSource(strings = {"cpu", "sim"})
class HostIndexingTest extends IndexingContract {
    HostIndexingTest(String backend) {
        super(backend.equals("cpu") ? Device.cpu() : Device.sim());
    }

    @Test
    void printsTilesBlockByBlockWithDotsForPadding() {
        Call call = call(
                (p, k) -> {
                    Tile block = p.grid(k.count);
                    Tile x = k.x.load(
                            k.m.tiles(2).get(p.constant(0)), k.n.tiles(4).get(p.constant(0)));
                    p.when(block.eq(0), () -> p.print("scaled", x.mul(2.5).to(DType.BF16)));
                    p.print("odd", k.ids.load(block).and(1).eq(1));
                },
                3,
                4);
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        PrintStream usual = System.out;
        System.setOut(new PrintStream(text, true, UTF_8));
        try {
            call.with("y", device.allocate(DType.F32, 1, 1)).run().close();
        } finally {
            System.setOut(usual);
        }
        assertThat(text.toString(UTF_8).replaceAll("java:[0-9]+", "java")).isEqualTo("""
            HostIndexingTest.java: block 0: scaled = bf16[2, 4]
               2.5   5.0   7.5     .
              10.0  12.5  15.0     .
            HostIndexingTest.java: block 0: odd = bool  true
            HostIndexingTest.java: block 1: odd = bool  false
            """);
    }
}
