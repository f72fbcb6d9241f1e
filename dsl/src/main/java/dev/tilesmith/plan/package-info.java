/** What a program takes and which kernels it launches, as plain data that any back end can run. */
@NullMarked
package dev.tilesmith.plan;

import org.jspecify.annotations.NullMarked;
