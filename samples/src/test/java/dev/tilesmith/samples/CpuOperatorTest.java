package dev.tilesmith.samples;

import dev.tilesmith.runtime.Device;

class CpuOperatorTest extends FullContract {
    @Override
    Device newDevice() {
        return Device.cpu();
    }
}
