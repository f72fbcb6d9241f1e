package dev.tilesmith.runtime;

final class SimCallTest extends CallContract {
    SimCallTest() {
        super(Device.sim());
    }
}
