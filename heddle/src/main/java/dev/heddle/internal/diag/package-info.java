/** How the diagnostics write names, numbers and JSON. */
@NullMarked
package dev.heddle.internal.diag;

import org.jspecify.annotations.NullMarked;
