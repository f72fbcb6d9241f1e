/** From tile IR to thread IR. */
@NullMarked
package dev.tilesmith.codegen.lower;

import org.jspecify.annotations.NullMarked;
