package dev.tilesmith.samples.linear;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.Tensor;
import java.util.List;

/**
 * The tensors that lie along one axis of the state. Each role has one tensor for each stream: the main one, then the
 * low-rank one if there is any.
 *
 * @param gates those present; they add up, and one without a channel axis counts for every channel
 */
record Side(Dim width, List<Tensor> readers, List<Tensor> writers, List<Tensor> gates) {
    static final int MAIN = 0, LOW_RANK = 1;

    static boolean isScalar(Tensor gate) {
        return gate.shape().size() == 3;
    }

    int streams() {
        return readers.size();
    }

    /** The width as tensor cores need it. */
    int channels() {
        return Math.max(16, width.paddedSize());
    }

    int channelGates() {
        return (int) gates.stream().filter(gate -> !isScalar(gate)).count();
    }

    Side withoutGates() {
        return new Side(width, readers, writers, List.of());
    }

    List<Tensor> tensors(Role role) {
        return role == Role.READER ? readers : writers;
    }
}
