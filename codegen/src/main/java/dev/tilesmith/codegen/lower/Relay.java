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
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * The loop that the roles share. They meet once an iteration, and each then takes on the slots that the role before it
 * has just filled.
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

    boolean fetches(Roles.Role role) {
        return role.equals(roles.all().getFirst());
    }

    /** Emits the fetchers' loop, which must be the first to be lowered. */
    void lead(Consumer<Staging.Body> pipeline) {
        roles.handedOver().forEach(buffer -> handedOver.put(buffer, shared.allocate(buffer, SLOTS)));
        pipeline.accept((_, fetched, fetch) -> {
            fetched.forEach((buffer, place) -> staged.put(buffer, place.storage()));
            fetch.run();
        });
        sitOut(roles.all().size() - 2);
    }

    /** Emits another role's loop. */
    void follow(Roles.Role role, Operand count, int stages, Staging.Body body) {
        int position = roles.all().indexOf(role);
        sitOut(position - 1);
        emit.loop(count, index -> {
            emit.add(new Instruction.Handover());
            Map<Buffer, Place> places = places(handedOver, index, SLOTS);
            places.putAll(places(staged, index, stages));
            body.lower(index, places, () -> {});
        });
        sitOut(roles.all().size() - 1 - position);
    }

    /** Meets the others while they start or finish. */
    private void sitOut(int handovers) {
        IntStream.range(0, handovers).forEach(_ -> emit.add(new Instruction.Handover()));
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
