/** Where the caches live, and how a file is replaced safely. */
@NullMarked
package dev.tilesmith.runtime.files;

import org.jspecify.annotations.NullMarked;
