package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.Padded;
import dev.heddle.internal.timer.Clock;

/**
 * Decides whether a goroutine put in {@code runnext} is worth waking another worker for. Waking
 * costs microseconds, so while wakers keep stopping right after their hand-off the slot is reserved
 * for this worker. One slow sample ends that, and a pipeline whose stages work spreads out again.
 * Used by its worker alone.
 */
final class HandOffPace extends Padded {
  private static final long QUICK_NANOS = 4_000;
  private static final int QUICK_STREAK = 6;

  /** Prime, so that the samples visit every member of a short cycle of goroutines. */
  private static final int SAMPLE_PERIOD = 31;

  private final RunQueue queue;
  private int untilSample;
  private int streak;

  /** When the sampled hand-off of the current dispatch happened, or 0. */
  private long handedAt;

  HandOffPace(RunQueue queue) {
    this.queue = queue;
  }

  void handOff() {
    if (handedAt == 0 && (--untilSample < 0 || !queue.nextIsReserved)) {
      untilSample = SAMPLE_PERIOD - 1;
      handedAt = Clock.now();
    }
  }

  void endDispatch() {
    if (handedAt != 0) {
      boolean quick = Clock.now() - handedAt < QUICK_NANOS;
      handedAt = 0;
      streak = quick ? streak + 1 : 0;
      if (streak == 0 || streak == QUICK_STREAK) {
        streak = 0;
        if (queue.nextIsReserved != quick) {
          queue.nextIsReserved = quick;
        }
      }
    }
  }
}
