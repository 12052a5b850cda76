package dev.heddle.internal.sched.queue;

import dev.heddle.internal.jdk.Padded;
import dev.heddle.internal.sched.policy.Tuning;
import dev.heddle.internal.timer.Clock;

/**
 * Decides whether a goroutine put in {@code runnext} is worth waking another worker for. Waking
 * costs microseconds, so while wakers keep stopping right after they fill it, the slot is reserved
 * for this worker. One slow sample ends that, and a pipeline whose stages work spreads out again.
 * Used by its worker alone.
 */
public final class RunNextPace extends Padded {

  private final RunQueue queue;
  private int untilSample;
  private int streak;

  /** When the sampled push of the current dispatch happened, or 0. */
  private long pushedAt;

  public RunNextPace(RunQueue queue) {
    this.queue = queue;
  }

  public void notePush() {
    if (pushedAt == 0 && (--untilSample < 0 || !queue.nextIsReserved)) {
      untilSample = Tuning.WAKER_SAMPLE_PERIOD - 1;
      pushedAt = Clock.now();
    }
  }

  public void endDispatch() {
    if (pushedAt != 0) {
      boolean quick = Clock.now() - pushedAt < Tuning.QUICK_WAKER;
      pushedAt = 0;
      streak = quick ? streak + 1 : 0;
      if (streak == 0 || streak == Tuning.QUICK_STREAK) {
        streak = 0;
        if (queue.nextIsReserved != quick) {
          queue.nextIsReserved = quick;
        }
      }
    }
  }
}
