/** From thread IR to CUDA text. */
@NullMarked
package dev.tilesmith.codegen.cuda;

import org.jspecify.annotations.NullMarked;
