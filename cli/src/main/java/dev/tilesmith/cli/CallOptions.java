package dev.tilesmith.cli;

import dev.tilesmith.plan.InputException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ObjectNode;

/** The options that change what an operator computes, or how its tensors are laid out. */
final class CallOptions {
    @Option(names = "--scale", paramLabel = "X", description = "Multiplies the output. Default: K^-0.5.")
    private @Nullable Float scale;

    @Option(
            names = "--gradient-clipping",
            paramLabel = "C",
            description = "Clips each step's state gradient to [-C, C].")
    private @Nullable Float clipping;

    @Option(names = "--reverse", description = "Runs each sequence from its last step.")
    private boolean reverse;

    @Option(names = "--head-first", description = "Inputs and outputs are [B,H,T,*].")
    private boolean headFirst;

    @Option(names = "--scalar", paramLabel = "NAME=X", description = "Gives any scalar that 'list' shows.")
    private Map<String, Float> named = new LinkedHashMap<>();

    @Option(names = "--flag", paramLabel = "NAME", description = "Sets any flag that 'list' shows.")
    private List<String> set = new ArrayList<>();

    Map<String, Float> scalars() {
        Map<String, Float> scalars = new LinkedHashMap<>(named);
        if (scale != null) {
            scalars.put("scale", scale);
        }
        if (clipping != null) {
            scalars.put("gradient-clipping", clipping);
        }
        scalars.forEach((name, value) -> {
            if (!Float.isFinite(value)) {
                throw new InputException("the option " + name + " is " + value + " but must be a finite number");
            }
        });
        return scalars;
    }

    Set<String> flags() {
        Set<String> flags = new LinkedHashSet<>(set);
        if (reverse) {
            flags.add("reverse");
        }
        return flags;
    }

    boolean headFirst() {
        return headFirst;
    }

    boolean isEmpty() {
        return scalars().isEmpty() && flags().isEmpty() && !headFirst;
    }

    /** Adds these to the fields of a case. */
    void addTo(ObjectNode fields) {
        if (isEmpty()) {
            return;
        }
        if (fields.has("options")) {
            throw new InputException("options are given both in --shape and beside it; use one way");
        }
        ObjectNode options = fields.putObject("options");
        scalars().forEach(options::put);
        flags().forEach(flag -> options.put(flag, true));
        if (headFirst) {
            options.put("head-first", true);
        }
    }
}
