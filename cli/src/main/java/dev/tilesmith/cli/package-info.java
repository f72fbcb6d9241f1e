/** The {@code tilesmith} command. */
@NullMarked
package dev.tilesmith.cli;

import org.jspecify.annotations.NullMarked;
