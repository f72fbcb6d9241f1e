/** Which thread holds which element of each tile. */
@NullMarked
package dev.tilesmith.codegen.layout;

import org.jspecify.annotations.NullMarked;
