package dev.tilesmith.runtime;

import dev.tilesmith.ir.DType;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.Stream.Ownership;
import dev.tilesmith.runtime.cuda.Driver;
import dev.tilesmith.runtime.cuda.Gpu;
import dev.tilesmith.runtime.cuda.GpuInfo;
import dev.tilesmith.runtime.memory.Backend;
import dev.tilesmith.runtime.memory.HostBackend;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A place where tensors live and programs run. Any number of threads may share one. Closing it
 * frees its tensors and kernels, so no thread may be using it then.
 */
public final class Device implements AutoCloseable {
  /** How a device runs programs. */
  public enum Kind {
    /** Compiled, on an NVIDIA GPU. */
    CUDA,
    /** By interpreting the tile IR on all cores. */
    CPU,
    /** By simulating the GPU's threads, which finds races and stray accesses. */
    SIM;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  private final Kind kind;
  private final String name;
  private final Backend backend;
  private final MemoryPool pool;
  private final Stream defaultStream;
  private final AtomicBoolean closed = new AtomicBoolean();

  Device(Kind kind, String name, Backend backend) {
    this.kind = kind;
    this.name = name;
    this.backend = backend;
    pool = new MemoryPool(backend);
    defaultStream = new Stream(this, backend, 0, Ownership.DEFAULT);
  }

  /** The first GPU if there is one, else the CPU. A driver or GPU that fails is an error. */
  public static Device auto() {
    return gpuCount() > 0 ? cuda(0) : cpu();
  }

  /** The number of GPUs: 0 on a machine without a driver. */
  public static int gpuCount() {
    return Driver.deviceCount();
  }

  public static Device cuda(int ordinal) {
    Gpu gpu = new Gpu(ordinal);
    return new Device(Kind.CUDA, "cuda:" + ordinal + " (" + gpu.info().name() + ")", gpu);
  }

  public static Device cpu() {
    return new Device(Kind.CPU, "cpu", new HostBackend());
  }

  public static Device sim() {
    return new Device(Kind.SIM, "sim", new HostBackend());
  }

  public Kind kind() {
    return kind;
  }

  /** The GPU's model and limits, if this is one. */
  public Optional<GpuInfo> gpu() {
    return backend instanceof Gpu gpu ? Optional.of(gpu.info()) : Optional.empty();
  }

  /** A new contiguous tensor whose content is arbitrary. */
  public DeviceTensor allocate(DType dtype, long... shape) {
    requireStorable(dtype);
    return allocate(dtype, Layout.dense(shape), defaultStream);
  }

  /** A new contiguous tensor of zeros. */
  public DeviceTensor zeros(DType dtype, long... shape) {
    DeviceTensor tensor = allocate(dtype, shape);
    if (tensor.bytes() > 0) {
      backend.fill(tensor.openAddress(), tensor.bytes(), (byte) 0, defaultStream.handle());
    }
    return tensor;
  }

  /**
   * A tensor over memory that someone else owns, such as PyTorch's. Closing it frees nothing. The
   * memory must stay valid, and work that others queue on it must be on the calls' stream or done.
   *
   * @param strides in elements
   */
  public DeviceTensor borrow(long address, DType dtype, long[] shape, long[] strides) {
    requireOpen();
    requireStorable(dtype);
    Layout layout = new Layout(shape.clone(), strides.clone());
    if (layout.elements() > 0 && (address == 0 || address % dtype.bytes() != 0)) {
      throw new InputException(
          "0x%x is no address of %s elements: it must be a non-zero multiple of %s"
              .formatted(address, dtype, dtype.bytes()));
    }
    Block block = new Block(address, layout.span() * dtype.bytes(), defaultStream);
    return new DeviceTensor(new Storage(this, block, false), dtype, layout, address);
  }

  /** The stream of calls that name none. On a GPU it is CUDA's default stream. */
  public Stream defaultStream() {
    return defaultStream;
  }

  /** A new stream, whose work can overlap that of the others. */
  public Stream newStream() {
    requireOpen();
    return new Stream(this, backend, backend.createStream(), Ownership.OWNED);
  }

  /** A {@code CUstream} that someone else owns, and keeps alive until the result is closed. */
  public Stream borrowStream(long handle) {
    requireOpen();
    return handle == 0 ? defaultStream : new Stream(this, backend, handle, Ownership.BORROWED);
  }

  /** Waits for the work of every stream. */
  public void synchronize() {
    requireOpen();
    backend.synchronize();
  }

  public MemoryUsage memory() {
    return pool.usage();
  }

  /** Gives the memory that is kept for reuse back to the driver or the system. */
  public void trim() {
    requireOpen();
    pool.trim();
  }

  /** Waits for queued work, reporting a fault in it, and frees everything. */
  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      try {
        backend.synchronize();
      } finally {
        backend.close();
      }
    }
  }

  @Override
  public String toString() {
    return name;
  }

  DeviceTensor allocate(DType dtype, Layout layout, Stream stream) {
    requireOpen();
    Block block = pool.take(layout.span() * dtype.bytes(), stream);
    return new DeviceTensor(new Storage(this, block, true), dtype, layout, block.address());
  }

  Backend backend() {
    return backend;
  }

  MemoryPool pool() {
    return pool;
  }

  boolean isOpen() {
    return !closed.get();
  }

  void requireOpen() {
    if (closed.get()) {
      throw new IllegalStateException("the device " + name + " is closed");
    }
  }

  private static void requireStorable(DType dtype) {
    if (dtype == DType.BOOL) {
      throw new InputException("tensors cannot hold bool: use i32");
    }
  }
}
