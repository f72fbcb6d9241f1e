/** The operators and teaching kernels that come with Tilesmith. */
@NullMarked
package dev.tilesmith.samples;

import org.jspecify.annotations.NullMarked;
