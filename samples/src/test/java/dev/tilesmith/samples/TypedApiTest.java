package dev.tilesmith.samples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.Device;
import dev.tilesmith.runtime.DeviceTensor;
import dev.tilesmith.runtime.Stream;
import dev.tilesmith.runtime.Tensors;
import dev.tilesmith.samples.cases.Case;
import dev.tilesmith.samples.hgrn.Hgrn;
import dev.tilesmith.samples.linear.Dplr;
import dev.tilesmith.samples.linear.Gla;
import dev.tilesmith.samples.linear.Iplr;
import dev.tilesmith.samples.m2rnn.M2rnn;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** Each typed call must give what the call by names gives, which matches the reference. */
class TypedApiTest extends DeviceCase {
    private Map<String, DeviceTensor> in;
    private Tensors expected;

    @Override
    Device newDevice() {
        return Device.cpu();
    }

    @Test
    void hgrnRunsOnAStreamAndFreesItsResults() {
        prepare("hgrn", "lengths=5+9,D=8,state");
        long before = device.memory().usedBytes();
        try (Stream stream = device.newStream();
                var out = Hgrn.of(in.get("x"), in.get("g"))
                        .initialState(in.get("h0"))
                        .packed(in.get("cu_seqlens"))
                        .on(stream)
                        .forwardForTraining();
                var gradients = out.backward(in.get("do"), in.get("dht"))) {
            assertExpected(
                    UnaryOperator.identity(),
                    Map.of(
                            "o",
                            out.o(),
                            "ht",
                            out.ht(),
                            "dx",
                            gradients.dx(),
                            "dg",
                            gradients.dg(),
                            "dh0",
                            gradients.dh0()));
        }
        assertThat(device.memory().usedBytes()).isEqualTo(before);
    }

    @Test
    void aGradientNeedsItsInputAndAnOpenOutput() {
        prepare("hgrn", "B=1,T=4,D=8");
        var out = Hgrn.of(in.get("x"), in.get("g")).initialState(null).forwardForTraining();
        try (out;
                var gradients = out.backward(in.get("do"))) {
            assertThatThrownBy(gradients::dh0)
                    .isInstanceOf(InputException.class)
                    .hasMessageContaining("had no 'h0'");
        }
        assertThatThrownBy(() -> out.backward(in.get("do"))).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void m2rnnClipsAndTakesPackedInputsWithoutTheBatchAxis() {
        prepare("m2rnn", "lengths=5+9,H=2,K=8,V=4,heads.q=1,options.gradient-clipping=0.25");
        UnaryOperator<DeviceTensor> flat = tensor -> tensor.squeeze(0);
        M2rnn call = M2rnn.of(
                flat.apply(in.get("q")),
                flat.apply(in.get("k")),
                flat.apply(in.get("v")),
                in.get("w"),
                flat.apply(in.get("f")));
        try (var out = call.packed(in.get("cu_seqlens")).gradientClipping(0.25f).forwardForTraining();
                var gradients = out.backward(flat.apply(in.get("do")))) {
            assertExpected(
                    flat,
                    Map.of(
                            "o",
                            out.o(),
                            "dq",
                            gradients.dq(),
                            "dk",
                            gradients.dk(),
                            "dv",
                            gradients.dv(),
                            "df",
                            gradients.df()));
            assertExpected(UnaryOperator.identity(), Map.of("ht", out.ht(), "dw", gradients.dw()));
        }
    }

    @Test
    void glaRunsHeadFirstAndInReverse() {
        prepare("gla", "B=2,T=7,H=3,K=8,V=4,gates=g+gk+gv,options.reverse,options.scale=0.5,options.head-first");
        UnaryOperator<DeviceTensor> swap = tensor -> tensor.transpose(1, 2);
        in.replaceAll((_, tensor) -> swap.apply(tensor));
        Gla call = Gla.of(in.get("q"), in.get("k"), in.get("v"))
                .gate(in.get("g"))
                .keyGate(in.get("gk"))
                .valueGate(in.get("gv"));
        try (var out = call.reverse().scale(0.5f).headFirst().forwardForTraining();
                var gradients = out.backward(in.get("do"))) {
            assertExpected(
                    swap,
                    Map.of(
                            "o",
                            out.o(),
                            "dq",
                            gradients.dq(),
                            "dk",
                            gradients.dk(),
                            "dv",
                            gradients.dv(),
                            "dg",
                            gradients.dg(),
                            "dgk",
                            gradients.dgk(),
                            "dgv",
                            gradients.dgv()));
        }
    }

    @Test
    void iplrAndDplrGiveTheGradientsOfTheirLowRankParts() {
        prepare("iplr", "B=1,T=7,H=1,K=8,V=4");
        try (var out = Iplr.of(in.get("q"), in.get("k"), in.get("v"), in.get("a"), in.get("b"))
                        .forwardForTraining();
                var gradients = out.backward(in.get("do"))) {
            assertExpected(UnaryOperator.identity(), Map.of("da", gradients.da(), "db", gradients.db()));
        }
        prepare("dplr", "B=1,T=7,H=1,K=8,V=4");
        try (var out = Dplr.of(in.get("q"), in.get("k"), in.get("v"), in.get("a"), in.get("b"), in.get("gk"))
                        .forwardForTraining();
                var gradients = out.backward(in.get("do"))) {
            assertExpected(
                    UnaryOperator.identity(),
                    Map.of("da", gradients.da(), "db", gradients.db(), "dgk", gradients.dgk()));
        }
    }

    @Test
    void forwardAloneGivesTheOutputs() {
        prepare("hgrn", "B=2,T=4,D=8,backward=false");
        try (var out = Hgrn.of(in.get("x"), in.get("g")).forward()) {
            assertExpected(UnaryOperator.identity(), Map.of("o", out.o(), "ht", out.ht()));
        }
    }

    @Test
    void theFinalStateCanBeDeclinedAndAskedForAgain() {
        prepare("hgrn", "B=2,T=4,D=8");
        Hgrn call = Hgrn.of(in.get("x"), in.get("g"));
        try (var out = call.finalState(false).forwardForTraining();
                var gradients = out.backward(in.get("do"));
                var again = call.finalState(true).forward()) {
            assertExpected(UnaryOperator.identity(), Map.of("o", out.o(), "dx", gradients.dx(), "ht", again.ht()));
            assertThatThrownBy(out::ht).hasMessageContaining("finalState(false)");
        }
    }

    private void prepare(String op, String shape) {
        Problem problem = Problem.of(Case.parse(op, shape), 1);
        in = inputs(problem);
        expected = assertRight(problem, in);
    }

    private void assertExpected(UnaryOperator<DeviceTensor> arrange, Map<String, DeviceTensor> got) {
        got.forEach((name, tensor) -> {
            DeviceTensor want = arrange.apply(expected.get(name));
            assertThat(tensor.shape()).as(name).isEqualTo(want.shape());
            assertThat(tensor.toFloats()).as(name).isEqualTo(want.toFloats());
        });
    }
}
