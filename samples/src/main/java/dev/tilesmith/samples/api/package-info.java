/** What the typed APIs of the operators have in common. */
@NullMarked
package dev.tilesmith.samples.api;

import org.jspecify.annotations.NullMarked;
