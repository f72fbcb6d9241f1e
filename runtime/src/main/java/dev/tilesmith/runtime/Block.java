package dev.tilesmith.runtime;

import java.util.ArrayList;
import java.util.List;

/** A range of device memory, which remembers the streams that used it so as to order the next. */
final class Block {
    private final long address;
    private final long bytes;
    private volatile Stream home;

    /** The stream that wrote last, then those that have read since. Never changed in place. */
    private volatile Stream[] users;

    Block(long address, long bytes, Stream home) {
        this.address = address;
        this.bytes = bytes;
        this.home = home;
        users = new Stream[] {home};
    }

    long address() {
        return address;
    }

    long bytes() {
        return bytes;
    }

    /** The stream it was allocated for. */
    Stream home() {
        return home;
    }

    void moveTo(Stream stream) {
        if (home != stream) {
            home = stream;
        }
    }

    /** The stream on which the newest content becomes ready. */
    Stream writer() {
        Stream writer = users[0];
        return writer.isClosed() ? home.device().defaultStream() : writer;
    }

    void beforeRead(Stream stream) {
        for (Stream user : users) {
            if (user == stream) {
                return;
            }
        }
        synchronized (this) {
            users[0].precede(stream);
            List<Stream> live = new ArrayList<>(List.of(users));
            live.subList(1, live.size()).removeIf(Stream::isClosed);
            live.add(stream);
            users = live.toArray(Stream[]::new);
        }
    }

    void beforeWrite(Stream stream) {
        Stream[] known = users;
        if (known.length == 1 && known[0] == stream) {
            return;
        }
        synchronized (this) {
            for (Stream user : users) {
                user.precede(stream);
            }
            users = new Stream[] {stream};
        }
    }
}
