/** The CUDA driver and NVRTC, in terms of raw addresses and handles. */
@NullMarked
package dev.tilesmith.runtime.cuda;

import org.jspecify.annotations.NullMarked;
