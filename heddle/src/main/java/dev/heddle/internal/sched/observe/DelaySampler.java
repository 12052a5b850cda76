package dev.heddle.internal.sched.observe;

import dev.heddle.internal.jdk.Padded;
import dev.heddle.internal.sched.policy.Tuning;
import dev.heddle.internal.timer.Clock;
import org.jspecify.annotations.Nullable;

/**
 * Picks the submissions whose wait for a worker is timed. The time travels through the queues in a
 * wrapper around the task, so it costs a parked goroutine nothing and any number can be under way.
 *
 * <p>Every submission is timed while they are rare, and about one in 500 when they are not. A
 * sample weighs as much as the submissions it stands for. Threads may share a sampler: a race only
 * moves the next sample.
 */
public final class DelaySampler extends Padded {

  /**
   * A queued task that is being timed or traced.
   *
   * @param weight how many submissions it stands for, which is 0 if it is only traced
   * @param cause what {@link Events#causeOf} said of its submission
   */
  public record Timed(Runnable task, long queuedAt, int weight, @Nullable Object cause)
      implements Runnable {
    @Override
    public void run() {
      task.run();
    }
  }

  private int untilSample;
  private int gap = 1;
  private int period = 1;
  private long sampledAt;

  /** What to queue for {@code task}. */
  public Runnable mark(Runnable task) {
    Object cause = Events.causeOf(task);
    if (--untilSample <= 0) {
      return sample(task, cause);
    }
    return cause == null ? task : new Timed(task, 0, 0, cause);
  }

  /** The task that a queue's entry stands for. */
  public static Runnable unwrap(Runnable entry) {
    return entry instanceof Timed timed ? timed.task : entry;
  }

  private Runnable sample(Runnable task, @Nullable Object cause) {
    long now = Clock.now();
    var timed = new Timed(task, now, gap, cause);
    long elapsed = now - sampledAt;
    int next =
        Math.clamp(
            elapsed < Tuning.DELAY_SAMPLE_SPACING
                ? period * 2L
                : period * Tuning.DELAY_SAMPLE_SPACING / elapsed,
            1,
            Tuning.LONGEST_DELAY_SAMPLE_PERIOD);
    // The gap varies, or it would keep falling on the same member of a cycle of goroutines.
    int noise = (int) ((now * 0x9E3779B97F4A7C15L) >>> 40);
    int length = next - next / 2 + noise % next;
    sampledAt = now;
    period = next;
    gap = length;
    untilSample = length;
    return timed;
  }
}
