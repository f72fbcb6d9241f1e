/** What the two back ends that run kernels on the host, cpu and sim, have in common. */
@NullMarked
package dev.tilesmith.runtime.host;

import org.jspecify.annotations.NullMarked;
