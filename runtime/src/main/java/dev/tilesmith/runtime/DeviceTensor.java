package dev.tilesmith.runtime;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.InputException;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A strided array in a device's memory. Views share that memory, and closing any of them frees it for all; using one
 * afterwards is an {@link IllegalStateException}.
 *
 * <p>Uploads and downloads are in row-major order. They wait for queued work on the tensor, and are complete when they
 * return. A negative axis counts from the last.
 */
public final class DeviceTensor implements AutoCloseable {
    private static final int MOST_ARRAY_ELEMENTS = Integer.MAX_VALUE - 8;

    /** An integer vector up to this long may be sequence offsets, so the host keeps a copy. */
    private static final long MOST_REMEMBERED = 1 << 20;

    private final Storage storage;
    private final DType dtype;
    private final Layout layout;
    private final long address;

    DeviceTensor(Storage storage, DType dtype, Layout layout, long address) {
        this.storage = storage;
        this.dtype = dtype;
        this.layout = layout;
        this.address = address;
    }

    public Device device() {
        return storage.device();
    }

    public DType dtype() {
        return dtype;
    }

    public int rank() {
        return layout.rank();
    }

    public long size(int axis) {
        return layout.size(axis(axis, rank()));
    }

    public long[] shape() {
        return layout.shape();
    }

    /** The distance, in elements, between neighbours along each axis. */
    public long[] strides() {
        return layout.strides();
    }

    public long elements() {
        return layout.elements();
    }

    /** The size of the elements, without any gaps between them. */
    public long bytes() {
        return elements() * dtype.bytes();
    }

    /** Whether the elements are in row-major order without gaps. */
    public boolean isContiguous() {
        return layout.isDense();
    }

    /** The first element's address, for other libraries. Ordering their work is up to the caller. */
    public long address() {
        storage.expose();
        return openAddress();
    }

    /** The view with two axes swapped. */
    public DeviceTensor transpose(int first, int second) {
        int[] axes = IntStream.range(0, rank()).toArray();
        axes[axis(first, rank())] = axis(second, rank());
        axes[axis(second, rank())] = axis(first, rank());
        return view(layout.rearranged(axes), 0);
    }

    /** The view of the indices from {@code start} up to, but without, {@code end} along an axis. */
    public DeviceTensor slice(int axis, long start, long end) {
        int along = axis(axis, rank());
        if (start < 0 || start > end || end > layout.size(along)) {
            throw new InputException("cannot take %s to %s along axis %s of %s".formatted(start, end, axis, this));
        }
        return view(layout.withSize(along, end - start), start * layout.stride(along));
    }

    /** The view of one index along an axis, without that axis. */
    public DeviceTensor select(int axis, long index) {
        return slice(axis, index, index + 1).squeeze(axis);
    }

    /** The view with a new axis of size 1 at this position. */
    public DeviceTensor unsqueeze(int axis) {
        int at = axis(axis, rank() + 1);
        IntStream axes = IntStream.rangeClosed(0, rank()).map(i -> i == at ? -1 : i < at ? i : i - 1);
        return view(layout.rearranged(axes.toArray()), 0);
    }

    /** The view without an axis of size 1. */
    public DeviceTensor squeeze(int axis) {
        int at = unitAxis(axis);
        return view(
                layout.rearranged(
                        IntStream.range(0, rank()).filter(i -> i != at).toArray()),
                0);
    }

    /** The view that repeats an axis of size 1. It can be read but not written. */
    public DeviceTensor expand(int axis, long size) {
        return view(layout.withAxis(unitAxis(axis), size, 0), 0);
    }

    /** The view of a contiguous tensor's elements in another shape. */
    public DeviceTensor reshape(long... shape) {
        Layout reshaped = Layout.dense(shape);
        if (!isContiguous() || reshaped.elements() != elements()) {
            throw new InputException("cannot view %s as %s: it must be contiguous and have as many elements"
                    .formatted(this, Arrays.toString(shape)));
        }
        return view(reshaped, 0);
    }

    /** Sets every element from {@code source}, which holds {@link #bytes} bytes. Returns this. */
    public DeviceTensor upload(MemorySegment source) {
        requireBytes(source);
        Recording.refuse(device(), "upload");
        if (layout.mayOverlapItself()) {
            throw new InputException("cannot write to " + this + ": its elements overlap");
        }
        Stream stream = storage.block().writer();
        synchronized (storage) { // Uploads to interleaved views rewrite each other's gaps.
            storage.beforeWrite(stream);
            transfer(stream, source, true);
            if (dtype.isInteger() && rank() == 1 && elements() <= MOST_REMEMBERED) {
                storage.remember(this, Elements.longs(dtype, source));
            }
        }
        return this;
    }

    /** Sets every element of a floating-point tensor, rounding to nearest. Returns this. */
    public DeviceTensor upload(float[] values) {
        requireArray(dtype.isFloat(), "float[]", values.length);
        return upload(Elements.encode(dtype, values));
    }

    /** Sets every element of an integer tensor. Returns this. */
    public DeviceTensor upload(int[] values) {
        return upload(Arrays.stream(values).asLongStream().toArray());
    }

    /** Sets every element of an integer tensor. Returns this. */
    public DeviceTensor upload(long[] values) {
        requireArray(dtype.isInteger(), "an array of integers", values.length);
        return upload(Elements.encode(dtype, values));
    }

    /**
     * Queues a copy, on the default stream, from a tensor of the same device, type and size. Both must be contiguous,
     * and they must not overlap. Returns this.
     */
    public DeviceTensor copyFrom(DeviceTensor source) {
        boolean alike = source.device() == device() && source.dtype == dtype && source.bytes() == bytes();
        if (!alike || !isContiguous() || !source.isContiguous() || Math.abs(source.address - address) < bytes()) {
            throw new InputException(
                    "cannot copy %s to %s: use separate, contiguous tensors of one device, type and size"
                            .formatted(source, this));
        }
        copySpan(source, device().defaultStream());
        return this;
    }

    /** Copies every element to {@code target}, which holds {@link #bytes} bytes. */
    public void download(MemorySegment target) {
        requireBytes(target);
        Recording.refuse(device(), "download");
        if (target.isReadOnly()) {
            throw new InputException("cannot download to read-only memory");
        }
        transfer(storage.block().writer(), target, false);
    }

    /** The elements of a floating-point tensor. */
    public float[] toFloats() {
        return Elements.floats(dtype, downloaded(dtype.isFloat(), "float[]"));
    }

    /** The elements of an integer tensor. */
    public int[] toInts() {
        return Elements.narrow(toLongs());
    }

    /** The elements of an integer tensor. */
    public long[] toLongs() {
        return Elements.longs(dtype, downloaded(dtype.isInteger(), "an array of integers"));
    }

    /** Gives the memory back to the device's pool; queued work on it still completes. */
    @Override
    public void close() {
        storage.close();
    }

    @Override
    public String toString() {
        return dtype + Arrays.toString(shape());
    }

    Storage storage() {
        return storage;
    }

    Layout layout() {
        return layout;
    }

    /** The first element's address, for the runtime's own use. */
    long openAddress() {
        storage.block();
        return address;
    }

    /** The bytes from the first element to the last, gaps included. */
    long spanBytes() {
        return layout.span() * dtype.bytes();
    }

    /** The view of everything from the first element to the last, as a vector. */
    DeviceTensor span() {
        return view(Layout.dense(layout.span()), 0);
    }

    /** Queues setting each byte of the {@link #span}. */
    void fillSpan(byte value, Stream stream) {
        storage.beforeWrite(stream);
        if (elements() > 0) {
            queue(stream, null, on -> device().backend().fill(address, spanBytes(), value, on.handle()));
        }
    }

    /** Queues copying the {@link #span} of a tensor whose span is as long. */
    void copySpan(DeviceTensor source, Stream stream) {
        source.storage.block().beforeRead(stream);
        storage.beforeWrite(stream);
        if (elements() > 0) {
            queue(stream, source, on -> device().backend().copy(source.address, address, spanBytes(), on.handle()));
        }
    }

    private void queue(Stream stream, @Nullable DeviceTensor source, Consumer<Stream> write) {
        write.accept(stream);
        Recording recording = Recording.of(device());
        if (recording != null) {
            recording.use(this, true);
            if (source != null) {
                recording.use(source, false);
            }
            recording.add(write);
        }
    }

    /** The same view, which stays open when this one is closed and keeps no memory alive. */
    DeviceTensor alias() {
        return new DeviceTensor(new Storage(device(), storage.block(), false), dtype, layout, address);
    }

    boolean isSameView(DeviceTensor other) {
        return address == other.address && dtype == other.dtype && layout.equals(other.layout);
    }

    /** As {@link #toLongs}, but without waiting for the device if the host knows the values. */
    long[] knownLongs() {
        return knownLongs(this);
    }

    /** Reads through an {@link #alias} if it must, so this tensor may be closed. */
    long[] knownLongs(DeviceTensor alias) {
        long[] values = storage.recall(this);
        if (values == null) {
            values = alias.toLongs();
            storage.remember(this, values);
        }
        return values;
    }

    private DeviceTensor view(Layout viewed, long offset) {
        return new DeviceTensor(storage, dtype, viewed, openAddress() + offset * dtype.bytes());
    }

    private void transfer(Stream stream, MemorySegment host, boolean toDevice) {
        new Transfer(device().backend(), stream.handle(), dtype.bytes(), toDevice).run(openAddress(), layout, host);
    }

    private MemorySegment downloaded(boolean suitable, String array) {
        requireArray(suitable, array, elements());
        MemorySegment bytes = Elements.buffer(dtype, (int) elements());
        download(bytes);
        return bytes;
    }

    private void requireArray(boolean suitable, String array, long length) {
        if (!suitable) {
            throw new InputException(this + " cannot be copied to or from " + array);
        }
        if (elements() > MOST_ARRAY_ELEMENTS) {
            throw new InputException(this + " does not fit a Java array: use slices or a MemorySegment");
        }
        if (length != elements()) {
            throw new InputException(this + " has " + elements() + " elements, not " + length);
        }
    }

    private void requireBytes(MemorySegment host) {
        if (!host.scope().isAlive()) {
            throw new IllegalStateException("the host memory is closed");
        }
        if (host.byteSize() != bytes()) {
            throw new InputException(this + " has " + bytes() + " bytes, not " + host.byteSize());
        }
    }

    private int unitAxis(int axis) {
        if (size(axis) != 1) {
            throw new InputException("axis " + axis + " of " + this + " must have size 1");
        }
        return axis(axis, rank());
    }

    private int axis(int axis, int count) {
        if (axis < -count || axis >= count) {
            throw new InputException(this + " has no axis " + axis);
        }
        return Math.floorMod(axis, count);
    }
}
