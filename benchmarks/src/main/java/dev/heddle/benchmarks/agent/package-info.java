/** Unchanged Java programs, with and without the agent. */
@NullMarked
package dev.heddle.benchmarks.agent;

import org.jspecify.annotations.NullMarked;
