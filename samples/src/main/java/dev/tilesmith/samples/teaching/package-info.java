/** Short kernels to learn the DSL from. */
@NullMarked
package dev.tilesmith.samples.teaching;

import org.jspecify.annotations.NullMarked;
