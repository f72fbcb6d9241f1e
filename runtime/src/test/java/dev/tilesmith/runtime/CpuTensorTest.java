package dev.tilesmith.runtime;

final class CpuTensorTest extends TensorContract {
    CpuTensorTest() {
        super(Device.cpu());
    }
}
