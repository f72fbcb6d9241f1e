package dev.tilesmith.runtime.host;

import dev.tilesmith.ir.Location;
import dev.tilesmith.runtime.DeviceException;

/** A kernel did something that is undefined on a GPU. The message starts with the author's line. */
public final class KernelFault extends DeviceException {
    private static final long serialVersionUID = 1L;

    public KernelFault(Location at, String kernel, long block, String problem) {
        super(at + ": kernel " + kernel + ", block " + block + ": " + problem);
    }
}
