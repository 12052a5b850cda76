package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.Padded;
import dev.heddle.internal.timer.Clock;

/**
 * Picks the submissions whose wait for a worker is timed. The time travels through the queues in a
 * wrapper around the task, so it costs a parked goroutine nothing and any number can be under way.
 *
 * <p>Every submission is timed while they are rare, and about one in 500 when they are not. A
 * sample weighs as much as the submissions it stands for. Threads may share a sampler: a race only
 * moves the next sample.
 */
final class DelaySampler extends Padded {
  /** Samples closer together than this make the next gap longer. */
  private static final long SPACING_NANOS = 100_000;

  private static final int LONGEST_PERIOD = 512;

  /** A queued task that is being timed. */
  record Timed(Runnable task, long queuedAt, int weight) implements Runnable {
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
  Runnable mark(Runnable task) {
    return --untilSample > 0 ? task : sample(task);
  }

  private Runnable sample(Runnable task) {
    long now = Clock.now();
    var timed = new Timed(task, now, gap);
    long elapsed = now - sampledAt;
    int next =
        Math.clamp(
            elapsed < SPACING_NANOS ? period * 2L : period * SPACING_NANOS / elapsed,
            1,
            LONGEST_PERIOD);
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
