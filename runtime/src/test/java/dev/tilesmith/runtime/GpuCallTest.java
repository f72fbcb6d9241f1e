package dev.tilesmith.runtime;

@NeedsGpu
final class GpuCallTest extends CallContract {
    GpuCallTest() {
        super(Device.cuda(0));
    }
}
