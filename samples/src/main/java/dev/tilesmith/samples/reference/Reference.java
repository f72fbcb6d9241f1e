package dev.tilesmith.samples.reference;

import dev.tilesmith.samples.cases.Case;
import dev.tilesmith.samples.cases.Draw;
import java.util.List;
import java.util.Map;

/** The definition of a sample, written for clarity and sharing nothing with its kernels. */
public interface Reference {
    /** The sizes and fields of a case that it reads, beyond those that every case may have. */
    List<String> fields();

    /** Declares usual inputs for a case. */
    void draw(Case spec, Draw draw);

    /** The outputs and, if {@code do} is given, the gradient of each floating-point input. */
    Map<String, Array> evaluate(Arguments arguments);

    /** Whether it can {@link #evaluate}. If not, results are compared with the cpu back end's. */
    default boolean isDefined() {
        return true;
    }

    /** The floating-point operations of a case, if they limit its speed; otherwise 0. */
    default double operations(Case spec) {
        return 0;
    }
}
