package dev.heddle;

import java.time.Duration;
import java.time.Instant;

/**
 * A channel that delivers the time once in each period. It keeps its phase, and drops the ticks
 * that a slow receiver misses. It is never closed. One that is dropped without {@link #stop} is
 * simply collected.
 */
public final class Ticker extends ChannelReceiver<Instant> implements Receiver<Instant> {
  private Ticker(Duration period) {
    super(new TimerChannel("Ticker"));
    reset(period);
  }

  /**
   * A ticker whose first tick is one {@code period} from now.
   *
   * @throws IllegalArgumentException if the period is not positive
   */
  public static Ticker every(Duration period) {
    return new Ticker(period);
  }

  /**
   * Stops the ticker, after which nothing can be received from it. Returns whether it was running.
   */
  public boolean stop() {
    return ((TimerChannel) channel).stop();
  }

  /**
   * As {@link #stop}, and starts again with the next tick one {@code period} from now, in one step.
   *
   * @throws IllegalArgumentException if the period is not positive
   */
  public boolean reset(Duration period) {
    long nanos = Wait.nanos(period);
    if (nanos <= 0) {
      throw new IllegalArgumentException("a ticker's period must be positive: " + period);
    }
    return ((TimerChannel) channel).start(nanos, nanos);
  }
}
