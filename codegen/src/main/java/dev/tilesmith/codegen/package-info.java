/** Turns tile IR into thread IR and CUDA. Start at {@link dev.tilesmith.codegen.Compiler}. */
@NullMarked
package dev.tilesmith.codegen;

import org.jspecify.annotations.NullMarked;
