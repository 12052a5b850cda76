package dev.heddle.internal.timer;

import org.jspecify.annotations.Nullable;

/**
 * An entry of a {@link TimerHeap}: <i>pending</i> while in one, otherwise <i>at rest</i>. Leaving
 * the heap decides the race between firing and {@link #cancel}, and a cancelled timer is referenced
 * by nothing. A timer at rest may be started again, by one thread at a time; a firing from its
 * earlier start may then still be on its way.
 */
public abstract class Timer {
  /** The heap that holds this timer. Written under that heap's lock. */
  volatile @Nullable TimerHeap heap;

  /** The position in {@link #heap}. Guarded by that heap's lock. */
  int index;

  /**
   * Runs once the deadline has passed, on a thread of the runtime and outside any lock. It must be
   * brief, run no user code, and wait for no lock that a virtual thread can hold while unmounted.
   */
  protected abstract void fire();

  /** Withdraws the timer. Returns true if it was pending, so that this start will never fire. */
  public final boolean cancel() {
    TimerHeap holder = heap;
    return holder != null && holder.remove(this);
  }

  /** Whether the timer is waiting for its deadline. */
  public final boolean isPending() {
    return heap != null;
  }
}
