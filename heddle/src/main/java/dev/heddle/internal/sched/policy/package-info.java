/** What the scheduler decides: time is an argument, and nothing here starts or stops a thread. */
@NullMarked
package dev.heddle.internal.sched.policy;

import org.jspecify.annotations.NullMarked;
