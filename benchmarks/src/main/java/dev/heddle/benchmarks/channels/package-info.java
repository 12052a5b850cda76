/** Channels, select, contexts and timers, beside the JDK, Jox and Go. */
@NullMarked
package dev.heddle.benchmarks.channels;

import org.jspecify.annotations.NullMarked;
