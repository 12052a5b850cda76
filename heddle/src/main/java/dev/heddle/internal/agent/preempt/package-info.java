/** Stops goroutines that compute: it arms their checks, or pauses their threads. */
@NullMarked
package dev.heddle.internal.agent.preempt;

import org.jspecify.annotations.NullMarked;
