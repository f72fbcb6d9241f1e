/** Cases, which describe a call by its sizes, and the random inputs drawn for them. */
@NullMarked
package dev.tilesmith.samples.cases;

import org.jspecify.annotations.NullMarked;
