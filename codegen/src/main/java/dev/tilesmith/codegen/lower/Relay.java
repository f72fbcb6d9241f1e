package dev.tilesmith.codegen.lower;

import dev.tilesmith.codegen.lower.SharedMemory.Place;
import dev.tilesmith.codegen.lower.SharedMemory.Storage;
import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.ir.Buffer;
import dev.tilesmith.ir.Primitive;
import dev.tilesmith.ir.Statement;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The loop that producers and consumers share. They meet once an iteration: producers have filled its slots, and
 * consumers are done with the one before.
 */
final class Relay {
    /** One to fill while the other is read. */
    private static final int SLOTS = 2;

    private final Emitter emit;
    private final SharedMemory shared;
    private final Roles roles;
    private final Map<Buffer, Storage> staged = new LinkedHashMap<>(), handedOver = new LinkedHashMap<>();

    Relay(Emitter emit, SharedMemory shared, Roles roles) {
        this.emit = emit;
        this.shared = shared;
        this.roles = roles;
    }

    boolean isShared(Statement.Loop loop) {
        return loop.index().equals(roles.loop());
    }

    boolean isProducer(Roles.Role role) {
        return role.equals(roles.all().getFirst());
    }

    /** The body of the producers' pipeline. It is lowered first. */
    Staging.Body producing(Staging.Body body) {
        roles.handedOver().forEach(buffer -> handedOver.put(buffer, shared.allocate(buffer, SLOTS)));
        return (index, fetched, fetch) -> {
            fetched.forEach((buffer, place) -> staged.put(buffer, place.storage()));
            Map<Buffer, Place> places = places(handedOver, index, SLOTS);
            places.putAll(fetched);
            body.lower(index, places, fetch);
            emit.add(new Instruction.Handover());
        };
    }

    void consume(Operand count, int stages, Staging.Body body) {
        emit.loop(count, index -> {
            emit.add(new Instruction.Handover());
            Map<Buffer, Place> places = places(handedOver, index, SLOTS);
            places.putAll(places(staged, index, stages));
            body.lower(index, places, () -> {});
        });
    }

    private Map<Buffer, Place> places(Map<Buffer, Storage> storages, Operand index, int slots) {
        Operand slot = Integer.bitCount(slots) == 1
                ? emit.and(index, Operand.of(slots - 1))
                : emit.apply(Primitive.REM, index, Operand.of(slots));
        Map<Buffer, Place> places = new HashMap<>();
        storages.forEach((buffer, storage) -> places.put(buffer, new Place(storage, slot)));
        return places;
    }
}
