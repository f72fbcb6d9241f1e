/** What a kernel author sees. Start at {@link dev.tilesmith.dsl.Kernel}. */
@NullMarked
package dev.tilesmith.dsl;

import org.jspecify.annotations.NullMarked;
