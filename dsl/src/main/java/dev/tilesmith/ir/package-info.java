/** The tile IR: what one block of a kernel computes, with no word of threads. */
@NullMarked
package dev.tilesmith.ir;

import org.jspecify.annotations.NullMarked;
