package dev.tilesmith.runtime;

final class CpuGraphTest extends GraphContract {
    CpuGraphTest() {
        super(Device.cpu());
    }
}
