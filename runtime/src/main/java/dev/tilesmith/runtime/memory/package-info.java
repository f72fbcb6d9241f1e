/** What the runtime needs of a device's memory and streams, and the host's version of it. */
@NullMarked
package dev.tilesmith.runtime.memory;

import org.jspecify.annotations.NullMarked;
