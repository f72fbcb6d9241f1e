package dev.tilesmith.runtime;

@NeedsGpu
final class GpuGraphTest extends GraphContract {
    GpuGraphTest() {
        super(Device.cuda(0));
    }
}
