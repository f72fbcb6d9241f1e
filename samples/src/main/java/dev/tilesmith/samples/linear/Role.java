package dev.tilesmith.samples.linear;

/**
 * What a tensor does to the state in the forward pass. The state's gradient obeys the same recurrence backwards in
 * time, with the roles exchanged.
 */
enum Role {
    /** q and a; on the value side, do and du. */
    READER,
    /** k and b; on the value side, v and u. */
    WRITER;

    Role opposite() {
        return this == READER ? WRITER : READER;
    }
}
