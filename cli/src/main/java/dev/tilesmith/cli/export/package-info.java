/** Launch plans as files, and the Python package that runs them from PyTorch. */
@NullMarked
package dev.tilesmith.cli.export;

import org.jspecify.annotations.NullMarked;
