package dev.heddle;

import dev.heddle.internal.sched.Timers;
import dev.heddle.internal.timer.Clock;
import dev.heddle.internal.timer.Timer;

/**
 * A timer that its owner starts once, and that tries again if it fires while the heap is full.
 * Giving up would leave threads waiting for ever, long after memory is back.
 */
abstract class PersistentTimer extends Timer {
  private static final long RETRY_NANOS = 50_000_000;

  /**
   * Does the work of {@link #fire}. A second call, or one after {@link #cancel}, must be harmless.
   */
  abstract void expire();

  @Override
  protected final void fire() {
    try {
      expire();
    } catch (OutOfMemoryError full) {
      Timers.start(this, Clock.after(RETRY_NANOS));
    }
  }
}
