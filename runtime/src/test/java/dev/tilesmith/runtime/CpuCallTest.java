package dev.tilesmith.runtime;

final class CpuCallTest extends CallContract {
    CpuCallTest() {
        super(Device.cpu());
    }
}
