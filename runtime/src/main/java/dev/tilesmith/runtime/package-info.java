/** Devices, tensors and streams, and the calls that run programs on them. */
@NullMarked
package dev.tilesmith.runtime;

import org.jspecify.annotations.NullMarked;
