package dev.tilesmith.cli;

import dev.tilesmith.plan.InputException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One of {@code count} parts of a list, numbered from 1. */
record Shard(int index, int count) {
    private static final Pattern FORM = Pattern.compile("\\s*(\\d{1,9})\\s*/\\s*(\\d{1,9})\\s*");

    static Shard parse(String text) {
        Matcher parts = FORM.matcher(text);
        if (parts.matches()) {
            Shard shard = new Shard(Integer.parseInt(parts.group(1)), Integer.parseInt(parts.group(2)));
            if (shard.index >= 1 && shard.index <= shard.count) {
                return shard;
            }
        }
        throw new InputException("--shard is '" + text + "'; write I/N with I from 1 to N, as in 1/4");
    }

    /** A run of neighbours, since those tend to share their kernels. Sizes differ by at most one. */
    <T> List<T> of(List<T> all) {
        return all.subList(start(index - 1, all.size()), start(index, all.size()));
    }

    private int start(long part, int size) {
        return (int) Math.ceilDiv(part * size, count);
    }
}
