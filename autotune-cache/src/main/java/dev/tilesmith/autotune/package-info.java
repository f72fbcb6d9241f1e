/** Finds the fastest configuration of a program, and remembers it. Knows no GPU. */
@NullMarked
package dev.tilesmith.autotune;

import org.jspecify.annotations.NullMarked;
