package dev.heddle;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Go's Timer: a channel that delivers, once and never early, the time at which it went off. It is
 * never closed. One that is dropped without {@link #stop} is simply collected.
 */
public final class Alarm extends ChannelReceiver<Instant> implements Receiver<Instant> {
  private Alarm(Duration delay, @Nullable Runnable action) {
    super(new TimerChannel("Alarm", action));
    reset(delay);
  }

  /** An alarm that goes off after {@code delay}. */
  public static Alarm after(Duration delay) {
    return new Alarm(delay, null);
  }

  /**
   * Go's AfterFunc: an alarm that delivers nothing, and runs {@code task} in a new goroutine when
   * it goes off. With no JVM flag the task gets an ordinary virtual thread.
   */
  public static Alarm after(Duration delay, Task task) {
    return new Alarm(delay, Go.asRunnable(task));
  }

  /**
   * Stops the alarm, after which nothing can be received from it. Returns false if its time had
   * already been received, its task started, or it was stopped. It does not wait for the task.
   */
  public boolean stop() {
    return ((TimerChannel) channel).stop();
  }

  /** As {@link #stop}, and sets the alarm to go off after {@code delay}, in one step. */
  public boolean reset(Duration delay) {
    return ((TimerChannel) channel).start(Wait.nanos(delay), 0);
  }
}
