/** The Java agent: patches to the JDK, and the checks at which goroutines are preempted. */
@NullMarked
package dev.heddle.internal.agent;

import org.jspecify.annotations.NullMarked;
