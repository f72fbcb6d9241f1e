package dev.tilesmith.cli;

import dev.tilesmith.dsl.Program;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.Call;
import dev.tilesmith.samples.Sample;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Option;

/** {@code --config}, which takes the choice of configuration away from the tuner. */
final class ConfigOption {
    private static final Pattern ITEM =
            Pattern.compile("(?:((?i)forward|backward)\\.)?([\\w.-]+)\\s*=\\s*(-?\\d{1,9})");

    @Option(
            names = "--config",
            paramLabel = "NAME=V",
            split = ",",
            description = "Forces tunables, in both passes or as forward.NAME=V and backward.NAME=V. The others take"
                    + " their defaults; 'default' forces just those.")
    private List<String> items = new ArrayList<>();

    boolean isGiven() {
        return !items.isEmpty();
    }

    /** Forces on a call what was given for its program. */
    Call apply(Sample sample, Program program, Call call) {
        return forced(sample, program).map(call::configuration).orElse(call);
    }

    /** The values forced on one of a sample's programs, unless it is left to the tuner. */
    Optional<Map<String, Integer>> forced(Sample sample, Program program) {
        String pass = program.equals(sample.operator().forward()) ? "forward" : "backward";
        Map<String, Integer> values = new LinkedHashMap<>();
        boolean defaults = false;
        for (String item : items) {
            Matcher parts = ITEM.matcher(item.strip());
            if (item.strip().equalsIgnoreCase("default")) {
                defaults = true;
            } else if (!parts.matches()) {
                throw new InputException("cannot read '" + item + "' in --config; write NAME=V, as in num_warps=4");
            } else if ((parts.group(1) == null || parts.group(1).equalsIgnoreCase(pass))
                    && values.put(parts.group(2), Integer.valueOf(parts.group(3))) != null) {
                throw new InputException("--config gives " + parts.group(2) + " twice; remove one");
            }
        }
        return defaults || !values.isEmpty() ? Optional.of(values) : Optional.empty();
    }
}
