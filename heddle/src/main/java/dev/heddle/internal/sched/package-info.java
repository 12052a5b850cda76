/** The scheduler: workers (M), processors (P), their queues, and sysmon. */
@NullMarked
package dev.heddle.internal.sched;

import org.jspecify.annotations.NullMarked;
