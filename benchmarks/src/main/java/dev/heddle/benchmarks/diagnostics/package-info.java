/** What tracing and dumping cost. */
@NullMarked
package dev.heddle.benchmarks.diagnostics;

import org.jspecify.annotations.NullMarked;
