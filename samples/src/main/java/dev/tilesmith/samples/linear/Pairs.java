package dev.tilesmith.samples.linear;

import dev.tilesmith.dsl.Shared;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.samples.linear.Decay.Level;
import java.util.List;

/** The matrices of {@link Chunk#pairs}, each [reader's step, writer's step] and zero above the diagonal. */
record Pairs(int streams, List<Shared> matrices) {
    /**
     * The matrix that takes a stream of the opposite role, as [channels, steps], to the steps of a stream of this role.
     */
    Tile toward(Role role, int stream, int from) {
        return role == Role.READER
                ? matrices.get(stream * streams + from).load().transpose()
                : matrices.get(from * streams + stream).load();
    }

    /** The same for only the pairs of one of a decay's levels. */
    Tile toward(Role role, int stream, int from, Decay decay, Level level) {
        Tile matrix = toward(role, stream, from);
        return (level.equals(decay.direct) ? matrix : level.pairs().select(matrix, 0)).to(level.operands());
    }
}
