/** Pieces that several operators share. */
@NullMarked
package dev.tilesmith.samples.common;

import org.jspecify.annotations.NullMarked;
