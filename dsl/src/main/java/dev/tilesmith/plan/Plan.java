package dev.tilesmith.plan;

import java.util.List;
import java.util.Map;

/**
 * A program traced for one specialization and configuration: launches to run in order.
 *
 * @param tunables the choices met on the way, in order; another configuration may meet others
 * @param configuration the value taken for each of them
 */
public record Plan(
        List<Tunable> tunables,
        Map<String, Integer> configuration,
        List<TensorSpec> workspaces,
        List<Launch> launches) {

    /** A digest of the tile IR and grids. Source positions and the back end do not enter it. */
    public String fingerprint() {
        return Digest.of(toString(), 8);
    }

    /** The workspaces, grids and tile IR, as text. */
    @Override
    public String toString() {
        StringBuilder text = new StringBuilder();
        workspaces.forEach(
                w -> text.append("workspace " + w.name() + ": " + w.types().getFirst() + w.shape() + "\n"));
        launches.forEach(launch -> text.append("launch " + launch.blocks() + " blocks of " + launch.kernel()));
        return text.toString();
    }
}
