/** The thread IR: what one thread executes. It holds no CUDA text, so all of it can be simulated. */
@NullMarked
package dev.tilesmith.codegen.thread;

import org.jspecify.annotations.NullMarked;
