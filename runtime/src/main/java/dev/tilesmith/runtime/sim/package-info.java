/** The sim back end: runs the thread IR lane by lane, finds its faults and counts its traffic. */
@NullMarked
package dev.tilesmith.runtime.sim;

import org.jspecify.annotations.NullMarked;
