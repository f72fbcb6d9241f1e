/** Replaces files safely. */
@NullMarked
package dev.tilesmith.runtime.files;

import org.jspecify.annotations.NullMarked;
