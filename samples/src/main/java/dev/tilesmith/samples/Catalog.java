package dev.tilesmith.samples;

import dev.tilesmith.plan.InputException;
import dev.tilesmith.samples.hgrn.Hgrn;
import dev.tilesmith.samples.linear.Dplr;
import dev.tilesmith.samples.linear.Gla;
import dev.tilesmith.samples.linear.Iplr;
import dev.tilesmith.samples.m2rnn.M2rnn;
import dev.tilesmith.samples.reference.HgrnReference;
import dev.tilesmith.samples.reference.LinearReference;
import dev.tilesmith.samples.reference.M2rnnReference;
import dev.tilesmith.samples.reference.RowDefinitions;
import dev.tilesmith.samples.reference.TeachingReference;
import dev.tilesmith.samples.teaching.Attention;
import dev.tilesmith.samples.teaching.CrossEntropy;
import dev.tilesmith.samples.teaching.Matmul;
import dev.tilesmith.samples.teaching.RmsNorm;
import dev.tilesmith.samples.teaching.Softmax;
import dev.tilesmith.samples.teaching.VectorAdd;
import java.util.List;
import java.util.Locale;

/** The built-in operators and teaching kernels, by name. */
public final class Catalog {
    private static final List<Sample> ALL = List.of(
            new Sample(Hgrn.OPERATOR, new HgrnReference(), "B=2,T=512,D=128"),
            new Sample(Gla.OPERATOR, LinearReference.GLA, "B=2,T=128,H=2,K=64,V=64,gates=gk"),
            new Sample(Iplr.OPERATOR, LinearReference.IPLR, "B=2,T=128,H=2,K=64,V=64"),
            new Sample(Dplr.OPERATOR, LinearReference.DPLR, "B=2,T=128,H=2,K=64,V=64"),
            new Sample(M2rnn.OPERATOR, new M2rnnReference(), "B=2,T=128,H=4,K=64,V=16"),
            new Sample(new VectorAdd(), TeachingReference.VECTOR_ADD, "N=100000"),
            new Sample(new Softmax(), TeachingReference.SOFTMAX, "M=64,N=1000"),
            new Sample(new Matmul(), TeachingReference.MATMUL, "M=256,N=256,K=256"),
            new Sample(new Attention(), TeachingReference.ATTENTION, "B=1,T=256,H=2,D=64"),
            Sample.of(RmsNorm.OPERATOR, "M=64,N=1000", RowDefinitions::rmsNorm),
            Sample.of(CrossEntropy.OPERATOR, "M=16,V=5000", RowDefinitions::crossEntropy));

    private Catalog() {}

    public static List<Sample> all() {
        return ALL;
    }

    /** The sample of a name, in any letter case. */
    public static Sample get(String name) {
        List<String> names = ALL.stream().map(Sample::name).toList();
        int index = names.indexOf(name.strip().toLowerCase(Locale.ROOT));
        if (index < 0) {
            throw new InputException(
                    "there is no operator '" + name + "'; use " + String.join(", ", names) + ", or a .java file");
        }
        return ALL.get(index);
    }
}
