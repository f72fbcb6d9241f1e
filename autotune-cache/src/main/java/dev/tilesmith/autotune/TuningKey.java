package dev.tilesmith.autotune;

import java.util.Map;

/**
 * The calls that share a winner. The maps keep their order for display; equality ignores it.
 *
 * @param program the name of the kernel or operator pass
 * @param values its autotune key, by name, with flags as 0 or 1
 * @param dtypes the element type of each tensor, by name
 * @param shapeClass any text that is equal for shapes which should share a winner
 */
public record TuningKey(String program, Map<String, Integer> values, Map<String, String> dtypes, String shapeClass) {
    public TuningKey {
        values = Maps.orderedCopy(values);
        dtypes = Maps.orderedCopy(dtypes);
    }

    @Override
    public String toString() {
        return program + " " + values + " " + dtypes + " [" + shapeClass + "]";
    }
}
