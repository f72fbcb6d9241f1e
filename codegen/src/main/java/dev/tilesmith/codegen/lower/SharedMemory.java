package dev.tilesmith.codegen.lower;

import dev.tilesmith.codegen.Target;
import dev.tilesmith.codegen.layout.Bits;
import dev.tilesmith.codegen.layout.Blocked;
import dev.tilesmith.codegen.layout.Layout;
import dev.tilesmith.codegen.shared.Placement;
import dev.tilesmith.codegen.shared.Swizzle;
import dev.tilesmith.codegen.shared.Transfer;
import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.Instruction.SharedAddress;
import dev.tilesmith.codegen.thread.Kind;
import dev.tilesmith.codegen.thread.Operand;
import dev.tilesmith.codegen.thread.Operand.Register;
import dev.tilesmith.codegen.thread.SharedAccess;
import dev.tilesmith.codegen.thread.SharedAccess.Mode;
import dev.tilesmith.ir.Buffer;
import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.TileType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Moves tiles between registers and shared memory, and notes how, so that swizzles can be chosen. */
final class SharedMemory {
    private final Emitter emit;
    private final Elements elements;
    private final Target target;
    private final Predicate<Buffer> isReadByGroups;
    private final Set<Buffer> inTerms;
    private final Terms terms;
    private final List<Swizzle> swizzles;
    private final List<Placement.Request> requests = new ArrayList<>();
    private final List<Storage> storages = new ArrayList<>();

    /**
     * Room for one or more slots, each of which holds a tile.
     *
     * @param inPanels whether {@code wgmma} reads it, which dictates the swizzle
     * @param inTerms whether it keeps F32 tiles as {@link Terms}, each in a slot of its own
     */
    record Storage(
            int region, TileType type, Swizzle swizzle, boolean inPanels, boolean inTerms, List<Transfer> transfers) {
        int elementBytes() {
            return type.element().bytes();
        }

        int slotBytes() {
            return type.size() * elementBytes();
        }

        int byteOffset(int index) {
            return swizzle.apply(index * elementBytes());
        }
    }

    /** A number that picks a part, and the bits of the buffer's index that it supplies. */
    record Choice(Operand number, int bits) {}

    /** A part of one slot. The bits of the index that no choice supplies are the tile's. */
    record Place(Storage storage, Operand slot, List<Choice> choices) {
        Place(Storage storage, Operand slot) {
            this(storage, slot, List.of());
        }

        int tileBits() {
            return (storage.type.size() - 1)
                    & ~choices.stream().mapToInt(Choice::bits).sum();
        }
    }

    /** Takes the swizzles that an earlier lowering of the same kernel chose, if there was one. */
    SharedMemory(
            Emitter emit,
            Target target,
            Predicate<Buffer> isReadByGroups,
            Set<Buffer> inTerms,
            List<Swizzle> swizzles) {
        this.inTerms = inTerms;
        this.terms = new Terms(emit);
        this.isReadByGroups = isReadByGroups;
        this.emit = emit;
        this.elements = new Elements(emit);
        this.target = target;
        this.swizzles = swizzles;
    }

    Storage allocate(Buffer buffer, int slots) {
        return inTerms.contains(buffer)
                ? allocate(buffer.name(), buffer.type().with(DType.BF16), slots * Terms.COUNT, false, true)
                : allocate(buffer.name(), buffer.type(), slots, isReadByGroups.test(buffer), false);
    }

    Storage allocate(String name, TileType type) {
        return allocate(name, type, 1, false, false);
    }

    private Storage allocate(String name, TileType type, int slots, boolean inPanels, boolean asTerms) {
        int region = storages.size();
        int bytes = type.size() * type.element().bytes();
        Swizzle swizzle = inPanels
                ? Swizzle.panels(bytes, (Blocked.row(type) + 1) * type.element().bytes())
                : swizzles.isEmpty() ? Swizzle.none(bytes) : swizzles.get(region);
        storages.add(new Storage(region, type, swizzle, inPanels, asTerms, new ArrayList<>()));
        int alignment = inPanels ? Swizzle.PANEL_ALIGNMENT : Swizzle.ROW_BYTES;
        requests.add(new Placement.Request(name, slots * bytes, alignment, emit.loopDepth()));
        return storages.getLast();
    }

    /** Follows finished writes, so that {@code wgmma} sees them once a barrier has passed. */
    void publish(List<Storage> written) {
        if (written.stream().anyMatch(Storage::inPanels)) {
            emit.add(new Instruction.FenceProxy());
        }
    }

    /**
     * Where a warp group's share of an operand of {@code wgmma} starts. No swizzle applies there, so the pieces of the
     * address add up.
     */
    SharedAddress origin(Place place, Layout groups) {
        Storage storage = place.storage;
        Operand offset = emit.ofThread(
                groups.threadBits().stream().map(storage::byteOffset).toList());
        for (Choice choice : place.choices) {
            List<Integer> images =
                    Bits.of(choice.bits).stream().map(storage::byteOffset).toList();
            offset = emit.plus(offset, emit.linear(images, choice.number));
        }
        return new SharedAddress(
                new SharedAccess(storage.region, Mode.READ, groups.threadBits()),
                emit.plus(offset, emit.times(place.slot, storage.slotBytes())));
    }

    List<Placement.Request> requests() {
        return requests;
    }

    List<Swizzle> bestSwizzles() {
        return storages.stream()
                .map(s -> Swizzle.choose(s.slotBytes(), s.elementBytes(), Set.copyOf(s.transfers)))
                .toList();
    }

    Terms terms() {
        return terms;
    }

    Held<Operand> read(Place place, Layout layout) {
        return place.storage.inTerms
                ? terms.join(IntStream.range(0, Terms.COUNT)
                        .mapToObj(i -> readSlot(term(place, i), layout))
                        .toList())
                : readSlot(place, layout);
    }

    void write(Place place, Held<Operand> tile, Mode mode) {
        if (!place.storage.inTerms) {
            writeSlot(place, tile, mode);
            return;
        }
        List<Held<Operand>> parts = terms.split(tile);
        for (int i = 0; i < Terms.COUNT; i++) {
            writeSlot(term(place, i), parts.get(i), mode);
        }
    }

    private Place term(Place place, int number) {
        return new Place(place.storage, emit.plus(emit.times(place.slot, Terms.COUNT), number), place.choices);
    }

    private Held<Operand> readSlot(Place place, Layout layout) {
        Access access = new Access(place, layout, Mode.READ, true, Integer.MAX_VALUE);
        Transfer transfer = access.transfer;
        Map<Integer, Operand> loaded = new HashMap<>();
        for (int first : access.firstIndices()) {
            List<Integer> indices = access.indices(first);
            int bytes = indices.size() * place.storage.elementBytes();
            List<Register> words = emit.registers(Kind.I32, Elements.wordCount(bytes));
            emit.add(
                    transfer.form() == Transfer.Form.VECTOR
                            ? new Instruction.LoadShared(words, access.address(first), bytes)
                            : new Instruction.LoadMatrix(
                                    words, access.address(first), transfer.form() == Transfer.Form.TRANSPOSED_MATRIX));
            for (int i = 0; i < indices.size(); i++) {
                loaded.put(indices.get(i), elements.unpack(place.storage.type.element(), words, i));
            }
        }
        return Held.of(layout, loaded);
    }

    private void writeSlot(Place place, Held<Operand> tile, Mode mode) {
        int copies = tile.layout().copyMask();
        Access access =
                new Access(place, tile.layout(), mode, target.hasStoreMatrix() && copies == 0, Integer.MAX_VALUE);
        Transfer transfer = access.transfer;
        for (int first : access.firstIndices()) {
            List<Operand> words = elements.pack(
                    place.storage.type.element(),
                    access.indices(first).stream().map(tile::at).toList());
            emit.add(
                    transfer.form() == Transfer.Form.VECTOR
                            ? new Instruction.StoreShared(
                                    access.address(first), words, transfer.unitBytes(), emit.threadLacks(copies))
                            : new Instruction.StoreMatrix(
                                    access.address(first), words, transfer.form() == Transfer.Form.TRANSPOSED_MATRIX));
        }
    }

    /** Starts copying the pieces of a window, each of {@code vector} elements, into a slot. */
    void copyAsync(Place place, Layout layout, int vector, List<GlobalMemory.Piece> pieces, Mode mode) {
        Access access = new Access(place, layout, mode, false, vector);
        for (GlobalMemory.Piece piece : pieces) {
            emit.add(new Instruction.CopyAsync(
                    access.address(piece.index()),
                    piece.address(),
                    access.transfer.unitBytes(),
                    piece.exists(),
                    emit.threadLacks(layout.copyMask())));
        }
    }

    /** The addresses of one tile's transfer. Its methods take and give indices into the tile. */
    private final class Access {
        final Transfer transfer;
        private final Place place;
        private final Layout layout;
        private final SharedAccess summary;
        private final int tileBits;

        Access(Place place, Layout layout, Mode mode, boolean matrices, int widest) {
            this.place = place;
            this.layout = layout;
            tileBits = place.tileBits();
            Storage storage = place.storage;
            Layout owners = layout.map(storage.type.size(), index -> Integer.expand(index, tileBits));
            int registers = Integer.expand(layout.registerMask(), tileBits);
            transfer = matrices
                    ? Transfer.choose(owners, registers, storage.elementBytes())
                    : Transfer.vectors(owners, registers, storage.elementBytes(), widest);
            summary = new SharedAccess(storage.region, mode, owners.threadBits());
            storage.transfers.add(transfer);
        }

        List<Integer> firstIndices() {
            return Bits.values(layout.registerMask() & ~Integer.compress(Bits.union(transfer.moved()), tileBits));
        }

        List<Integer> indices(int first) {
            return IntStream.range(0, 1 << transfer.moved().size())
                    .mapToObj(i -> first | Integer.compress(Bits.apply(transfer.moved(), i), tileBits))
                    .toList();
        }

        /**
         * The parts of an address combine by XOR. Where their bits cannot meet that is a sum, so most instructions of a
         * transfer share a register and differ by an immediate offset.
         */
        SharedAddress address(int first) {
            Storage storage = place.storage;
            List<Integer> ownImages =
                    transfer.addressBits().stream().map(storage::byteOffset).toList();
            int constant = storage.byteOffset(Integer.expand(first, tileBits));
            int chosenBits = 0;
            Operand chosen = Operand.of(0);
            for (Choice choice : place.choices) {
                List<Integer> images =
                        Bits.of(choice.bits).stream().map(storage::byteOffset).toList();
                Emitter.Sum number = emit.split(choice.number);
                int known = Bits.log2(emit.alignment(number.variable(), 1 << images.size()));
                List<Integer> unknown = images.subList(known, images.size());
                constant ^= Bits.apply(images, number.constant());
                chosen = emit.xor(chosen, emit.linear(unknown, emit.shift(number.variable(), -known)));
                chosenBits |= Bits.union(unknown);
            }
            int variableBits = Bits.union(ownImages) | chosenBits;
            Operand own = emit.xor(emit.ofThread(ownImages), Operand.of(constant & variableBits));
            boolean meet = ((Bits.union(ownImages) | constant) & chosenBits) != 0;
            Operand slot = emit.times(place.slot, storage.slotBytes());
            Operand variable = meet ? emit.plus(emit.xor(own, chosen), slot) : emit.plus(own, emit.plus(chosen, slot));
            return new SharedAddress(summary, emit.plus(variable, constant & ~variableBits));
        }
    }
}
