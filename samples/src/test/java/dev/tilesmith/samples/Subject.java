package dev.tilesmith.samples;

import dev.tilesmith.samples.cases.Case;
import java.util.List;

/**
 * An operator under test. One more line in {@link #all} puts another through every test.
 *
 * @param fields what a case needs besides its batch, length and widths
 * @param gates the inputs that are log gates
 */
record Subject(String op, String fields, List<String> gates) {
    static List<Subject> all() {
        return List.of(
                new Subject("hgrn", "", List.of("g")),
                new Subject("gla", "gates=g", List.of("g")),
                new Subject("gla", "gates=gk", List.of("gk")),
                new Subject("gla", "gates=g+gk+gv,options.reverse", List.of("g", "gk", "gv")),
                new Subject("iplr", "", List.of()),
                new Subject("dplr", "", List.of("gk")),
                new Subject("m2rnn", "heads.q=1,heads.w=1", List.of()));
    }

    static List<Subject> gated() {
        return all().stream().filter(subject -> !subject.gates().isEmpty()).toList();
    }

    /** GLA, IPLR and DPLR. */
    static List<Subject> linear() {
        return all().stream()
                .filter(subject -> List.of("gla", "iplr", "dplr").contains(subject.op()))
                .toList();
    }

    /** A case with both states, two heads, and small widths that differ. */
    Problem problem(String rest) {
        return problem(2, 16, 24, rest);
    }

    /** A case with both states. HGRN's channels are the values of all heads. */
    Problem problem(int heads, int keys, int values, String rest) {
        String widths = op.equals("hgrn") ? "D=" + heads * values : "H=%s,K=%s,V=%s".formatted(heads, keys, values);
        return Problem.of(Case.parse(op, String.join(",", widths, fields, "state", rest)), 1);
    }

    @Override
    public String toString() {
        return (op + " " + fields).strip();
    }
}
