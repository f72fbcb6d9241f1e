package dev.tilesmith.codegen.shared;

import dev.tilesmith.codegen.layout.Bits;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * A permutation of a buffer's bytes that spreads its accesses over the banks. Shared memory serves 128 bytes at a time,
 * so each address bit above those may flip some of the bits that pick a bank.
 *
 * @param images where each bit of a byte's offset goes; the map is linear over GF(2)
 */
public record Swizzle(List<Integer> images) {
    private static final int BANK_BYTES = 4;

    /** One row of the banks. Every buffer starts at one. */
    public static final int ROW_BYTES = 128;

    /** The 16-bit elements in a row of one of the {@link #panels}. */
    public static final int PANEL = ROW_BYTES / 2;

    /** Hardware swizzles the address itself, so panels start where its pattern does. */
    public static final int PANEL_ALIGNMENT = 8 * ROW_BYTES;

    public static Swizzle none(int bytes) {
        return new Swizzle(Bits.of(bytes - 1));
    }

    /**
     * The 128-byte swizzle of {@code wgmma}. The buffer is cut into panels 128 bytes wide, which lie one after the
     * other. Within one, the low three bits of a row's number flip its 16-byte pieces.
     */
    public static Swizzle panels(int bytes, int rowBytes) {
        int rows = bytes / rowBytes;
        List<Integer> images = new ArrayList<>(Bits.of(ROW_BYTES - 1));
        Bits.of(rowBytes / ROW_BYTES - 1).forEach(panel -> images.add(panel * rows * ROW_BYTES));
        Bits.of(rows - 1).forEach(row -> images.add(row * ROW_BYTES + row % 8 * 16));
        return new Swizzle(images);
    }

    /** Improves one bit at a time, for as long as that lessens the conflicts of these transfers. */
    public static Swizzle choose(int bytes, int elementBytes, Collection<Transfer> transfers) {
        int unit = transfers.stream().mapToInt(Transfer::unitBytes).reduce(BANK_BYTES, Math::max);
        Swizzle best = none(bytes);
        long least = best.cost(transfers, elementBytes);
        for (long before = Long.MAX_VALUE; least < before; ) {
            before = least;
            for (int bit : Bits.of((bytes - 1) & -ROW_BYTES)) {
                for (int flipped = 0; flipped < ROW_BYTES; flipped += unit) {
                    Swizzle candidate = best.with(bit, flipped);
                    long cost = candidate.cost(transfers, elementBytes);
                    if (cost < least) {
                        best = candidate;
                        least = cost;
                    }
                }
            }
        }
        return best;
    }

    public int apply(int byteOffset) {
        return Bits.apply(images, byteOffset);
    }

    private Swizzle with(int bit, int flipped) {
        List<Integer> changed = new ArrayList<>(images);
        changed.set(Bits.log2(bit), bit | flipped);
        return new Swizzle(changed);
    }

    private long cost(Collection<Transfer> transfers, int elementBytes) {
        return transfers.stream()
                .mapToLong(t -> (long) t.instructions() * t.unitBytes() * ways(t, elementBytes))
                .sum();
    }

    /** How many different addresses fall on each bank, among the lanes that are served together. */
    private int ways(Transfer transfer, int elementBytes) {
        int unit = Math.max(BANK_BYTES, transfer.unitBytes());
        List<Integer> addresses = transfer.addressBits().subList(0, Bits.log2(ROW_BYTES / unit)).stream()
                .map(bit -> apply(bit * elementBytes) / unit)
                .toList();
        return 1
                << (rank(addresses)
                        - rank(addresses.stream()
                                .map(address -> address % (ROW_BYTES / unit))
                                .toList()));
    }

    private static int rank(List<Integer> vectors) {
        List<Integer> basis = new ArrayList<>();
        for (int vector : vectors) {
            int rest = vector;
            for (int known : basis) {
                rest = Math.min(rest, rest ^ known);
            }
            if (rest != 0) {
                basis.add(rest);
            }
        }
        return basis.size();
    }
}
