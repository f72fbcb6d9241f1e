package dev.tilesmith.runtime;

@NeedsGpu
final class GpuTensorTest extends TensorContract {
    GpuTensorTest() {
        super(Device.cuda(0));
    }
}
