/** The cpu back end: an interpreter of the tile IR. */
@NullMarked
package dev.tilesmith.runtime.cpu;

import org.jspecify.annotations.NullMarked;
