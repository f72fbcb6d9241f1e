package dev.tilesmith.codegen.thread;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** Drops instructions whose results nothing uses, and source marks that nothing follows. */
public final class DeadInstructions {
    private final BitSet live = new BitSet();

    private DeadInstructions() {}

    public static List<Instruction> remove(List<Instruction> body) {
        DeadInstructions pass = new DeadInstructions();
        List<Instruction> kept;
        int before;
        do { // A loop makes a move live only after its reads were seen.
            before = pass.live.cardinality();
            kept = pass.sweep(body);
        } while (pass.live.cardinality() > before);
        return kept;
    }

    private List<Instruction> sweep(List<Instruction> instructions) {
        List<Instruction> kept = new ArrayList<>();
        for (Instruction instruction : instructions.reversed()) {
            if (isNeeded(instruction, kept)) {
                kept.add(
                        switch (instruction) {
                            case Instruction.Loop loop ->
                                new Instruction.Loop(loop.index(), loop.count(), sweep(loop.body()));
                            case Instruction.Branch b ->
                                new Instruction.Branch(b.condition(), sweep(b.then()), sweep(b.otherwise()));
                            case Instruction.Roles roles -> roles.map(this::sweep);
                            default -> instruction;
                        });
                for (Operand operand : instruction.operands()) {
                    if (operand instanceof Operand.Register register) {
                        live.set(register.id());
                    }
                }
            }
        }
        return List.copyOf(kept.reversed());
    }

    private boolean isNeeded(Instruction instruction, List<Instruction> following) {
        if (instruction instanceof Instruction.Source) {
            return !following.isEmpty() && !(following.getLast() instanceof Instruction.Source);
        }
        List<Operand.Register> results = instruction.results();
        return results.isEmpty() || results.stream().anyMatch(register -> live.get(register.id()));
    }
}
