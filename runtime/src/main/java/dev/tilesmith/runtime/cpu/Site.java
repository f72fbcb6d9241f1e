package dev.tilesmith.runtime.cpu;

import dev.tilesmith.runtime.host.KernelFault;

/** A statement that can go wrong, and so knows how to say where it stands. */
@FunctionalInterface
interface Site {
    KernelFault fault(String problem);
}
