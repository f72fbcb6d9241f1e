package dev.tilesmith.codegen.cuda;

import dev.tilesmith.codegen.thread.Kind;
import java.util.List;

/** How the threads that count as a block wait for each other. */
sealed interface BlockBarrier {
    /** A statement. */
    String sync();

    /** An expression: whether a condition holds in any thread. */
    String vote(String condition);

    record Whole() implements BlockBarrier {
        @Override
        public String sync() {
            return "__syncthreads();";
        }

        @Override
        public String vote(String condition) {
            return "__syncthreads_or(" + condition + ")";
        }
    }

    /**
     * One of the hardware's other barriers, which waits for so many threads. The shorter spelling, {@code bar}, would
     * promise that the whole block runs this very instruction, and roles do not.
     */
    record Named(Prelude prelude, String name, int number, int threads) implements BlockBarrier {
        @Override
        public String sync() {
            String ptx = "barrier.sync " + number + ", " + threads + ";";
            return prelude.statement("sync_" + name, ptx, "=", List.of(), List.of()) + "();";
        }

        @Override
        public String vote(String condition) {
            String ptx = "{ .reg .pred p; setp.ne.b32 p, %1, 0; barrier.red.or.pred p, " + number + ", " + threads
                    + ", p; selp.b32 %0, 1, 0, p; }";
            return prelude.orderedFunction("vote_" + name, ptx, Kind.I32, Kind.PREDICATE) + "(" + condition + ")";
        }
    }
}
