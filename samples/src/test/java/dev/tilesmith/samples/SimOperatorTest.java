package dev.tilesmith.samples;

import dev.tilesmith.runtime.Device;

class SimOperatorTest extends ShortContract {
    @Override
    Device newDevice() {
        return Device.sim();
    }
}
