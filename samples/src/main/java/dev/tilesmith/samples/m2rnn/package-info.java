/** M2RNN: {@code z = tanh(h w + k v^T)}, {@code h = f h + (1 - f) z}, {@code o = q^T h}. */
@NullMarked
package dev.tilesmith.samples.m2rnn;

import org.jspecify.annotations.NullMarked;
