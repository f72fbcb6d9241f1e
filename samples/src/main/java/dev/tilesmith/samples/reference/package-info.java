/** What each sample computes, step by step in float64, and which inputs are usual for it. */
@NullMarked
package dev.tilesmith.samples.reference;

import org.jspecify.annotations.NullMarked;
