package dev.heddle.internal.diag.trace;

import dev.heddle.internal.sched.observe.Carrier;
import org.jspecify.annotations.Nullable;

/**
 * The moment at which a goroutine was started or woken, and by whom.
 *
 * @param waker the task of the goroutine that did it, or else a platform thread
 * @param blocker what the woken goroutine had parked on, which tells a timer from the poller
 * @param worker the worker beneath the waker, if that is a goroutine
 * @param processor the index of that worker's processor, or -1
 */
record Wake(
    Trace trace,
    long at,
    Object waker,
    @Nullable Object blocker,
    @Nullable Carrier worker,
    int processor) {}
