package dev.tilesmith.runtime.host;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Gives each value a slot while code is turned into steps. A slot is used again once its value is dead, which keeps a
 * long kernel within the processor's caches.
 */
public final class SlotTable {
    private record Shape(boolean isFloat, int size) {}

    private record Constant(Shape shape, long bits) {}

    private final Map<Integer, Slot> slots = new HashMap<>();

    /** How many live values each reusable slot holds. */
    private final Map<Slot, Integer> tenants = new HashMap<>();

    private final Map<Shape, Deque<Slot>> free = new HashMap<>();
    private final Map<Constant, Slot> constants = new HashMap<>();

    public boolean has(int id) {
        return slots.containsKey(id);
    }

    public Slot get(int id) {
        Slot slot = slots.get(id);
        if (slot == null) {
            throw new IllegalStateException("%" + id + " is used where it is not defined");
        }
        return slot;
    }

    /** The slot that a value has, or else a free one. */
    public Slot define(int id, boolean isFloat, int size) {
        if (!has(id)) {
            Deque<Slot> spare = spare(new Shape(isFloat, size));
            Slot slot = spare.isEmpty() ? new Slot(isFloat, size) : spare.pop();
            tenants.put(slot, 0);
            share(id, slot);
        }
        return get(id);
    }

    /** Defines a value as the content of a slot that does not change while the value lives. */
    public void share(int id, Slot slot) {
        slots.put(id, slot);
        tenants.computeIfPresent(slot, (_, count) -> count + 1);
    }

    /** A slot that always holds {@code bits}. */
    public Slot constant(boolean isFloat, int size, long bits) {
        return constants.computeIfAbsent(
                new Constant(new Shape(isFloat, size), bits), _ -> new Slot(isFloat, size).fill(bits));
    }

    /**
     * Joins the steps of a block of code. What the block defines dies at its last mention there.
     *
     * @param mentions the ids of all that a statement reads or writes, in nested blocks as well
     * @param step makes a statement's step
     */
    public <S> Runnable block(
            List<? extends S> statements, Function<S, Stream<Integer>> mentions, Function<S, Runnable> step) {
        Set<Integer> seen = new HashSet<>();
        Deque<List<Integer>> dying = new ArrayDeque<>();
        for (S statement : statements.reversed()) {
            dying.push(mentions.apply(statement)
                    .filter(id -> !has(id) && seen.add(id))
                    .toList());
        }
        List<Runnable> steps = new ArrayList<>();
        for (S statement : statements) {
            steps.add(step.apply(statement));
            dying.pop().forEach(this::release);
        }
        Runnable[] work = steps.stream().filter(s -> !s.equals(Steps.NOTHING)).toArray(Runnable[]::new);
        return () -> {
            for (Runnable next : work) {
                next.run();
            }
        };
    }

    private void release(int id) {
        Slot slot = slots.remove(id);
        if (slot != null && tenants.containsKey(slot) && tenants.merge(slot, -1, Integer::sum) == 0) {
            spare(new Shape(slot.isFloat(), slot.size())).push(slot);
        }
    }

    private Deque<Slot> spare(Shape shape) {
        return free.computeIfAbsent(shape, _ -> new ArrayDeque<>());
    }
}
