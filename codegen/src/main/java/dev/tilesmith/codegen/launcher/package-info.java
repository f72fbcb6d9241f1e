/** Writes the Java source of typed launchers. */
@NullMarked
package dev.tilesmith.codegen.launcher;

import org.jspecify.annotations.NullMarked;
