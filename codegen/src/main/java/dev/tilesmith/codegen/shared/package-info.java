/** Where tiles lie in shared memory, and which barriers guard them. */
@NullMarked
package dev.tilesmith.codegen.shared;

import org.jspecify.annotations.NullMarked;
