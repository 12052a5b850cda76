/** Records each run of a goroutine, and writes the runs as Trace Event JSON. */
@NullMarked
package dev.heddle.internal.diag.trace;

import org.jspecify.annotations.NullMarked;
