/** The queues in which runnable goroutines wait for a worker. */
@NullMarked
package dev.heddle.internal.sched.queue;

import org.jspecify.annotations.NullMarked;
