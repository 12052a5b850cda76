/** Spawning, timers, hand-off and the idle process. */
@NullMarked
package dev.heddle.benchmarks.scheduler;

import org.jspecify.annotations.NullMarked;
