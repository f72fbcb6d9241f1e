/** What typed calls of operators build on, whether generated or written by hand. */
@NullMarked
package dev.tilesmith.runtime.launcher;

import org.jspecify.annotations.NullMarked;
