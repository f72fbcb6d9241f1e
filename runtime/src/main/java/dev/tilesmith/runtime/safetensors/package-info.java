/** Reads and writes tensors in the safetensors format. */
@NullMarked
package dev.tilesmith.runtime.safetensors;

import org.jspecify.annotations.NullMarked;
