/** HGRN: {@code h = exp(g) h + x} for each channel. */
@NullMarked
package dev.tilesmith.samples.hgrn;

import org.jspecify.annotations.NullMarked;
