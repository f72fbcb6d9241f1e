package dev.tilesmith.runtime.cuda;

import static jcuda.driver.CUevent_flags.CU_EVENT_DEFAULT;
import static jcuda.driver.CUevent_flags.CU_EVENT_DISABLE_TIMING;
import static jcuda.driver.CUresult.CUDA_ERROR_NOT_READY;

import jcuda.driver.CUevent;
import jcuda.driver.JCudaDriver;

/** A point in a stream, which the GPU reaches when the work queued before it is done. */
final class Event implements AutoCloseable {
    private final Gpu gpu;
    private final CUevent event = new CUevent();
    private final long handle;

    private Event(Gpu gpu, int flags) {
        this.gpu = gpu;
        gpu.call("creating an event", () -> JCudaDriver.cuEventCreate(event, flags));
        handle = Driver.raw(event);
    }

    static Event forOrdering(Gpu gpu) {
        return new Event(gpu, CU_EVENT_DISABLE_TIMING);
    }

    static Event forTiming(Gpu gpu) {
        return new Event(gpu, CU_EVENT_DEFAULT);
    }

    void record(long stream) {
        gpu.call("recording an event", () -> (int) RawCalls.RECORD_EVENT.invokeExact(handle, stream));
    }

    /** Makes later work on {@code stream} wait for this event, even once the event is closed. */
    void holdBack(long stream) {
        gpu.call("ordering streams", () -> (int) RawCalls.AWAIT_EVENT.invokeExact(stream, handle, 0));
    }

    boolean isReached() {
        int status = gpu.attempt(() -> JCudaDriver.cuEventQuery(event));
        if (status == CUDA_ERROR_NOT_READY) {
            return false;
        }
        gpu.check(status, "querying an event");
        return true;
    }

    /** Waits for this event, and returns the GPU time that passed since {@code start}. */
    double millisSince(Event start) {
        float[] millis = {0};
        gpu.call("waiting for the GPU", () -> JCudaDriver.cuEventSynchronize(event));
        gpu.call("reading a timer", () -> JCudaDriver.cuEventElapsedTime(millis, start.event, event));
        return millis[0];
    }

    @Override
    public void close() {
        gpu.release(() -> JCudaDriver.cuEventDestroy(event));
    }
}
